#include "image/formats/foreign_formats.hpp"
#include "image/formats/heif/boxes.hpp"
#include "image_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cudakit;
  foreign_format_of({data, size});
  for (const ImageFormat* format : image_formats()) {
    if (format == &png_format || format == &jpeg_format) continue;  // They have their own.
    if (format->encode == nullptr) continue;  // libheif and its codecs have fuzzers of their own.
    test::exercise({data, size}, *format, format == &webp_format ? tiff_format : png_format);
  }
  if (heif::family_of({data, size}) == heif::Family::none) return 0;
  try {
    const heif::Container container({data, size});
    if (container.is_sequence()) return 0;
    std::ignore = container.with_only(container.first_coded(container.primary()));
    std::ignore =
        container.with_only(container.alpha_of(container.primary()).value_or(container.primary()));
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
