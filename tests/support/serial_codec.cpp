#include "support/serial_codec.hpp"

#include <algorithm>

#include "codec/jpeg/stages.hpp"
#include "codec/png/stages.hpp"
#include "cudakit/error.hpp"
#include "pixel/core_team.hpp"
#include "pixel/stage_table.hpp"
#include "pixel/surface_stages.hpp"

namespace cudakit::test {
namespace {

template <class Stage, class Wave>
void run_stage(const Wave& wave) {
  const auto stage = std::make_unique<Stage>();
  for (unsigned team = 0; team < kernels::teams_in_pass<Stage>(wave); ++team)
    stage->run(SerialTeam<Stage::threads>(), wave, team);
}

template <class Wave, class... Stages>
void run_if_named(std::string_view codec, const void* wave,
                  kernels::StageList<Stages...> /*stages*/) {
  if (codec == Wave::codec) (run_stage<Stages>(*static_cast<const Wave*>(wave)), ...);
}

/// A block's tiles and shared arrays, with a core's loops.
struct SerialBlock : pixel::CoreTeam {
  static constexpr bool is_block = true;
};

template <class Stage>
void run_tiles(const pixel::TileWave& wave) {
  if (wave.stage != pixel::stage_called(Stage::name)) return;
  const pixel::Tiling tiling = pixel::stage_table[wave.stage].on_gpu;
  const auto memory = std::make_unique<typename Stage::template Memory<SerialBlock>>();
  for (unsigned number = 0, image = 0; number < wave.tiles; ++number) {
    if (image + 1 < wave.images && wave.first_tiles[image + 1] == number) ++image;
    std::memset(memory.get(), 0xcd, sizeof *memory);
    const pixel::Task& task = wave.tasks[image];
    Stage::run(SerialBlock{}, *memory, task,
               tiling.tile(task.out.shape, number - wave.first_tiles[image]));
  }
}

template <class... Stages>
void run_tiles(const pixel::TileWave& wave, kernels::StageList<Stages...> /*stages*/) {
  (run_tiles<Stages>(wave), ...);
}

class SerialLane final : public gpu::CodecLane {
 public:
  SerialLane(SerialCodec& codec, std::size_t budget) : codec_(codec), budget_(budget) {}

  [[nodiscard]] unsigned multiprocessors() const override { return 1; }
  [[nodiscard]] std::size_t capacity() const override { return budget_; }

  std::uint8_t* reserve(std::size_t bytes) override {
    if (bytes > budget_) throw std::logic_error("the wave is over its budget");
    memory_ = std::vector<std::uint8_t>(bytes, 0xcd);
    return memory_.data();
  }

  void upload(std::uint8_t* to, const Rope& from, ThreadPool& /*pool*/) override {
    for (const Bytes part : from.parts()) to = std::ranges::copy(part, to).out;
  }

  void download(std::span<const gpu::Download> parts) override {
    for (const auto& [from, to] : parts)
      std::copy_n(static_cast<const std::uint8_t*>(from), to.size(), to.begin());
  }

  std::vector<std::shared_ptr<std::uint8_t>> keep(
      std::span<const gpu::PitchedRows> images) override {
    std::vector<std::shared_ptr<std::uint8_t>> copies;
    for (const auto& [first, pitch, row_bytes, count] : images) {
      const auto copy = std::make_shared<Buffer>(row_bytes * count);
      for (std::size_t y = 0; y < count; ++y)
        std::copy_n(first + y * pitch, row_bytes, copy->data() + y * row_bytes);
      copies.emplace_back(copy, copy->data());
    }
    return copies;
  }

 private:
  void run_stages(std::string_view codec, std::span<const kernels::StageKernel> /*stages*/,
                  const void* wave, Report& /*report*/) override {
    if (--codec_.waves_before_failing < 0) throw Error(ErrorKind::gpu, "the stand-in GPU failed");
    run_if_named<jpeg::Wave>(codec, wave, jpeg::Stages{});
    run_if_named<pixel::Wave>(codec, wave, pixel::SurfaceStages{});
    if (codec == pixel::TileWave::codec)
      run_tiles(*static_cast<const pixel::TileWave*>(wave), pixel::Stages{});
    run_if_named<png::Wave>(codec, wave, png::Stages{});
  }

  SerialCodec& codec_;
  std::size_t budget_;
  std::vector<std::uint8_t> memory_;
};

}  // namespace

std::unique_ptr<gpu::CodecLane> SerialCodec::open_lane(unsigned lanes) {
  return std::make_unique<SerialLane>(*this, budget / lanes);
}

}  // namespace cudakit::test
