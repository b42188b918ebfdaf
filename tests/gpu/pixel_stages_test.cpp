#include "cpu/cpu_backend.hpp"
#include "gpu/device_array.hpp"
#include "support/stage_checks.hpp"

namespace cudakit::test {
namespace {

TEST(PixelStages, EveryBlockGivesTheCpusPixels) {
  ThreadPool pool(2);
  cpu::CpuBackend cpu(pool);
  const unsigned count = small_inputs() ? 25 : 120;
  const std::uint32_t expected = check_stages(cpu, count, 150);
  for (const Block block : {Block{256}, Block{33}, Block{32, 32}}) {
    EXPECT_EQ(check_stages(*gpu::open_gpu(device().index, {.block = block}), count, 150), expected)
        << block.x;
  }
}

TEST(PixelStages, BetweenTheCodecs) {
  check_stages_between_codecs(*gpu::make_codec_device(device(), std::uint64_t{2} << 30),
                              small_inputs() ? 30 : 300, small_inputs() ? 90 : 300);
}

}  // namespace
}  // namespace cudakit::test
