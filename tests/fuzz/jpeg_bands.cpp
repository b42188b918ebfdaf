// The cores' own JPEG codec gives what libjpeg-turbo gives.
#include <cstdlib>

#include "support/beside_libjpeg.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static cudakit::ThreadPool pool(2);
  if (!cudakit::test::compare_with_libjpeg({data, size}, 1 << 18, pool).difference.empty())
    std::abort();
  return 0;
}
