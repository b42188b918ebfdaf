#include "support/serial_codec.hpp"

#include <algorithm>

#include "codec/jpeg/stages.hpp"
#include "codec/png/stages.hpp"
#include "cudakit/error.hpp"
#include "pixel/stages.hpp"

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

 private:
  void run_stages(std::string_view codec, std::span<const kernels::StageKernel> /*stages*/,
                  const void* wave, Report& /*report*/) override {
    if (--codec_.waves_before_failing < 0) throw Error(ErrorKind::gpu, "the stand-in GPU failed");
    run_if_named<jpeg::Wave>(codec, wave, jpeg::Stages{});
    run_if_named<pixel::Wave>(codec, wave, pixel::Stages{});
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
