#include "image/formats/jpeg/trailer.hpp"
#include "image/metadata/orientation.hpp"
#include "image_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cudakit;
  test::exercise({data, size}, jpeg_format, png_format);
  try {
    // The metadata parsers again, this time whether or not the pixels decode.
    const jpeg::Structure file({data, size});
    jpeg::format_metadata(file.exif(), file.icc_profile());
    orientation_in(bytes_of(file.exif()));
    std::ignore = jpeg_format.parse({data, size})->metadata();
    jpeg::unexplained_trailer(file);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
