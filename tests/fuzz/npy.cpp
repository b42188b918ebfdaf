// A .npy file is refused, or gives the same C order whatever the size of the slab.
#include <cstdlib>

#include "../support/memory_file.hpp"
#include "cudakit/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace cudakit;
  static ThreadPool pool(1);
  const auto read = [&](std::size_t slab_bytes, std::size_t chunk) {
    std::unique_ptr<Source> source = open_npy(test::memory_file({data, size}));
    if (source->outline().fortran_order) source = in_c_order(std::move(source), pool, slab_bytes);
    return test::read_all(*source, chunk);
  };
  if (read(1 << 20, 4096) != read(8 + size % 200, 1 + size % 37)) std::abort();
  return 0;
} catch (const cudakit::Error&) {
  return 0;
}
