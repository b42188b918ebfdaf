#include "image_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cudakit;
  for (const ImageFormat* format : {&bmp_format, &tga_format, &pnm_format}) {
    test::exercise({data, size}, *format, png_format);
  }
  return 0;
}
