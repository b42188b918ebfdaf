#include <gtest/gtest.h>

#include "cpu/cpu_backend.hpp"
#include "support/serial_codec.hpp"
#include "support/stage_checks.hpp"

namespace cudakit::test {
namespace {

// Every SIMD level runs the tests of this name.
TEST(SimdStages, MeetTheScalarReferences) {
  ThreadPool pool(2);
  cpu::CpuBackend backend(pool);
  check_stages(backend, 60, 60);
  check_stages(backend, 6, 330);  // Wider than a tile.
}

TEST(PixelStages, ABlocksTilesGiveACoresPixels) {
  SerialCodec device(1 << 28);
  check_stages_between_codecs(device, 60, 140);
}

}  // namespace
}  // namespace cudakit::test
