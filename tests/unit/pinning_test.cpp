#ifdef CUDAKIT_WITH_CUDA
#include <gtest/gtest.h>

#include <vector>

#include "gpu/gpu.hpp"
#include "gpu/runtime.hpp"

namespace cudakit::test {
namespace {

// With no GPU, CUDA refuses both. With one, it refuses to pin the same memory again.
TEST(Pinning, ARefusalIsNoError) {
  std::vector<std::uint8_t> memory(1 << 20);
  const gpu::Pinning first(memory.data(), memory.size());
  const gpu::Pinning second(memory.data(), memory.size());
  EXPECT_EQ(first.holds(), gpu::query_driver().count > 0);
  EXPECT_FALSE(second.holds());
}

}  // namespace
}  // namespace cudakit::test
#endif
