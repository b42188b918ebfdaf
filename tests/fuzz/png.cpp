#include <libdeflate.h>

#include <algorithm>

#include "base/byte_order.hpp"
#include "image_harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cudakit;
  // With right CRCs, a changed chunk gets past the first check.
  const Buffer file = Buffer::copy_of({data, size});
  for (std::size_t at = 8; at + 12 <= size;) {
    const std::size_t length = read_big(file.span(), at, 4);
    if (at + 12 + length > size) break;
    const std::uint32_t crc = libdeflate_crc32(0, data + at + 4, length + 4);
    std::ranges::copy(big_endian(crc, 4), file.data() + at + 8 + length);
    at += 12 + length;
  }
  test::exercise(file.span(), png_format, jpeg_format);
  return 0;
}
