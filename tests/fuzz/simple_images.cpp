#include "image/foreign_formats.hpp"
#include "image_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cudakit;
  foreign_format_of({data, size});
  for (const ImageFormat* format : image_formats()) {
    if (format == &png_format || format == &jpeg_format) continue;  // They have their own.
    test::exercise({data, size}, *format, png_format);
  }
  return 0;
}
