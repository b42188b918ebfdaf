#include "gpu/png_codec.hpp"

#include <algorithm>

#include "base/stage.hpp"
#include "core/tally.hpp"
#include "gpu/launch.hpp"
#include "gpu/pinned_ring.hpp"
#include "png/stages.cuh"

namespace cudakit::gpu {
namespace {

using kernels::png_stages;

class CudaCodec final : public png::Codec {
 public:
  CudaCodec(const Properties& device, std::uint64_t budget)
      : index(device.index),
        ring(std::clamp<std::size_t>(budget / 8 / PinnedRing::slot_bytes, 2, 16)),
        budget_(budget),
        multiprocessors_(static_cast<unsigned>(device.multiprocessors)) {
    for (std::size_t k = 0; k < png_stages; ++k) {
      launches[k] = {.kernel = std::string("png-") + stages[k].name,
                     .block = {stages[k].threads, 1, 1},
                     .count = png_stages};
      const std::uint64_t resident = load_kernel(device, stages[k].entry, 0, launches[k]);
      if (k == kernels::deflate_stage) resident_teams_ = resident;
    }
  }

  [[nodiscard]] unsigned multiprocessors() const override { return multiprocessors_; }
  std::unique_ptr<png::Lane> open_lane(unsigned lanes) override;

  const int index;
  const std::array<kernels::PngKernel, png_stages> stages = kernels::png_kernels();
  std::array<LaunchReport, png_stages> launches;
  PinnedRing ring;

 private:
  std::uint64_t budget_;
  unsigned multiprocessors_;
  std::uint64_t resident_teams_ = 0;
};

class CudaLane final : public png::Lane {
 public:
  CudaLane(CudaCodec& codec, std::size_t budget, unsigned teams)
      : codec_(codec), budget_(budget), teams_(teams) {}

  [[nodiscard]] std::size_t capacity() const override {
    return budget_ - std::min(budget_, png::wave_overhead(teams_));
  }

  void start(std::span<const png::Work> images) override {
    select_device(codec_.index);
    std::size_t bytes = png::wave_overhead(teams_);
    for (const png::Work& work : images) bytes += work.device_bytes();
    if (bytes > memory_.size()) {
      // With room to spare, because freeing waits for every other lane's kernels.
      memory_.reserve(std::min(budget_, 2 * bytes));
      stream_.fill(memory_.data(), 0, memory_.size());  // Kernels read a little past each buffer.
    }
    layout_ = png::WaveLayout(images, teams_, memory_.data());
    Rope records;
    records.refer(layout_.records);
    codec_.ring.upload(stream_, memory_.data(), records);
  }

  void upload(std::size_t image, const Rope& input) override {
    select_device(codec_.index);
    codec_.ring.upload(stream_, layout_.input_of(image), input);
  }

  std::vector<png::ImageOutcome> run(Report& report) override {
    const png::Wave& wave = layout_.wave;
    double host_ms = 0;  // The range is for profilers; the time that counts is the events'.
    const Stage range("png kernels", host_ms);
    for (std::size_t k = 0; k < png_stages; ++k) {
      marks_[k].record(stream_);
      stream_.launch(codec_.stages[k].entry, codec_.stages[k].blocks(wave),
                     codec_.stages[k].threads, 0, wave);
    }
    done_.record(stream_);
    done_.wait();
    for (std::size_t k = 0; k < png_stages; ++k) {
      const double ms = (k + 1 < png_stages ? marks_[k + 1] : done_).milliseconds_since(marks_[k]);
      report.timing_ms.kernel += ms;
      add_kernel_time(report.timing_ms, codec_.stages[k].name, ms);
    }
    LaunchReport first = codec_.launches[0];
    first.grid = {wave.images, 1, 1};
    add_launch(report, first);

    std::vector<png::ImageOutcome> outcomes(wave.images);
    codec_.ring.download(
        stream_,
        {reinterpret_cast<std::uint8_t*>(outcomes.data()), outcomes.size() * sizeof outcomes[0]},
        reinterpret_cast<const std::uint8_t*>(wave.outcomes));
    return outcomes;
  }

  void download(std::size_t image, std::span<std::uint8_t> deflated) override {
    select_device(codec_.index);
    codec_.ring.download(stream_, deflated, layout_.tasks[image].filtered);
  }

 private:
  CudaCodec& codec_;
  std::size_t budget_;
  unsigned teams_;
  Stream stream_;
  std::array<Event, png_stages> marks_;
  Event done_{cudaEventBlockingSync};  ///< Sleeps: the cores have other waves' files to work on.
  DeviceBuffer memory_;
  png::WaveLayout layout_;
};

std::unique_ptr<png::Lane> CudaCodec::open_lane(unsigned lanes) {
  select_device(index);
  const std::size_t share = budget_ / lanes;
  const std::uint64_t affordable = std::max<std::uint64_t>(share / 8 / sizeof(deflate::Cells), 1);
  return std::make_unique<CudaLane>(*this, share,
                                    static_cast<unsigned>(std::min(resident_teams_, affordable)));
}

}  // namespace

std::unique_ptr<png::Codec> make_png_codec(const Properties& device, std::uint64_t budget) {
  select_device(device.index);
  return std::make_unique<CudaCodec>(device, budget);
}

}  // namespace cudakit::gpu
