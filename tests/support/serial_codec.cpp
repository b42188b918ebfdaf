#include "support/serial_codec.hpp"

#include <algorithm>

#include "core/png/deflate_stage.hpp"
#include "core/png/filter_stage.hpp"
#include "core/png/inflate_stage.hpp"
#include "core/png/unfilter_stage.hpp"
#include "cudakit/error.hpp"

namespace cudakit::test {
namespace {

constexpr unsigned teams = 2;

template <class Stage>
void run_stage(const png::Wave& wave) {
  const auto stage = std::make_unique<Stage>();
  for (unsigned team = 0; team < Stage::teams(wave); ++team)
    stage->run(SerialTeam<Stage::threads>(), wave, team);
}

class SerialLane final : public png::Lane {
 public:
  SerialLane(SerialCodec& codec, std::size_t budget) : codec_(codec), budget_(budget) {}

  [[nodiscard]] std::size_t capacity() const override {
    return budget_ - png::wave_overhead(teams);
  }

  void start(std::span<const png::Work> images) override {
    std::size_t bytes = png::wave_overhead(teams);
    for (const png::Work& work : images) bytes += work.device_bytes();
    if (bytes > budget_) throw std::logic_error("the wave is over its budget");
    memory_.assign(bytes, 0xcd);
    layout_ = png::WaveLayout(images, teams, memory_.data());
    std::ranges::copy(layout_.records, memory_.begin());
  }

  void upload(std::size_t image, const Rope& input) override {
    Buffer storage;
    std::ranges::copy(input.flatten(storage), layout_.input_of(image));
  }

  std::vector<png::ImageOutcome> run(Report& /*report*/) override {
    if (--codec_.waves_before_failing < 0) throw Error(ErrorKind::gpu, "the stand-in GPU failed");
    const png::Wave& wave = layout_.wave;
    run_stage<png::InflateStage>(wave);
    run_stage<png::UnfilterStage>(wave);
    run_stage<png::FilterStage>(wave);
    run_stage<png::DeflateStage>(wave);
    run_stage<png::PackStage>(wave);
    return {wave.outcomes, wave.outcomes + wave.images};
  }

  void download(std::size_t image, std::span<std::uint8_t> deflated) override {
    std::copy_n(layout_.tasks[image].filtered, deflated.size(), deflated.begin());
  }

 private:
  SerialCodec& codec_;
  std::size_t budget_;
  std::vector<std::uint8_t> memory_;
  png::WaveLayout layout_;
};

}  // namespace

std::unique_ptr<png::Lane> SerialCodec::open_lane(unsigned lanes) {
  return std::make_unique<SerialLane>(*this, budget / lanes);
}

}  // namespace cudakit::test
