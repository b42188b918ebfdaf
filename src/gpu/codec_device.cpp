
#include <algorithm>
#include <map>

#include "base/text/phrase.hpp"
#include "base/threads/stage.hpp"
#include "core/tally.hpp"
#include "gpu/launch.hpp"
#include "gpu/pinned_ring.hpp"

namespace cudakit::gpu {
namespace {

/// Loading a kernel waits for those that are running. So a codec's are all loaded before its first.
class LoadedCodecs {
 public:
  /// Describes a launch of each stage.
  const std::vector<LaunchReport>& load(const Properties& device, std::string_view codec,
                                        std::span<const kernels::StageKernel> stages) {
    const std::scoped_lock lock(mutex_);
    std::vector<LaunchReport>& launches = launches_[codec];
    for (const kernels::StageKernel& stage : stages.subspan(launches.size())) {
      LaunchReport launch{.kernel = fmt::format("{}-{}", codec, stage.name),
                          .block = {stage.threads, 1, 1}};
      load_kernel(device, stage.entry, 0, launch);
      launches.push_back(launch);
    }
    return launches;
  }

 private:
  std::mutex mutex_;
  std::map<std::string_view, std::vector<LaunchReport>> launches_;
};

/// The memory of lanes that have closed, for the next batch's. Freeing and allocating it would take
/// longer than a small batch does.
class SpareMemory {
 public:
  /// Lanes of another capacity would together outgrow the budget, so their memory is freed.
  DeviceBuffer take(std::size_t capacity) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(capacity_, capacity) != capacity) buffers_.clear();
    if (buffers_.empty()) return {};
    DeviceBuffer last = std::move(buffers_.back());
    buffers_.pop_back();
    return last;
  }

  void keep(DeviceBuffer buffer) {
    const std::scoped_lock lock(mutex_);
    buffers_.push_back(std::move(buffer));
  }

 private:
  std::mutex mutex_;
  std::size_t capacity_ = 0;
  std::vector<DeviceBuffer> buffers_;
};

/// Adds memory for the first few images to `into`. Allocating takes longer than decoding a photo,
/// so they share one allocation. They are few because it lasts as long as any of them.
void allocate_together(int device, std::span<const PitchedRows> images,
                       std::vector<std::shared_ptr<std::uint8_t>>& into) {
  constexpr std::size_t most_images = 8;
  constexpr std::size_t enough_bytes = 64 << 20;
  constexpr std::size_t alignment = 256;  // As DLPack asks.
  std::vector<std::size_t> starts;
  std::size_t bytes = 0;
  for (const auto& [first, pitch, row_bytes, count] : images) {
    starts.push_back(bytes);
    bytes += divide_up(row_bytes * count, alignment) * alignment;
    if (starts.size() == most_images || bytes >= enough_bytes) break;
  }
  const std::shared_ptr<std::uint8_t> memory = allocate_on_device(device, bytes);
  for (const std::size_t start : starts) into.emplace_back(memory, memory.get() + start);
}

class CudaLane final : public CodecLane {
 public:
  CudaLane(const Properties& device, PinnedRing& ring, LoadedCodecs& loaded, SpareMemory& spare,
           std::size_t capacity)
      : device_(device),
        ring_(ring),
        loaded_(loaded),
        spare_(spare),
        capacity_(capacity),
        memory_(spare.take(capacity)) {}
  ~CudaLane() override { spare_.keep(std::move(memory_)); }

  [[nodiscard]] unsigned multiprocessors() const override {
    return static_cast<unsigned>(device_.multiprocessors);
  }
  [[nodiscard]] std::size_t capacity() const override { return capacity_; }

  std::uint8_t* reserve(std::size_t bytes) override {
    select_device(device_.index);
    if (bytes > memory_.size()) {
      // With room to spare, because freeing waits for every other lane's kernels.
      memory_.reserve(std::min(capacity_, 2 * bytes));
      stream_.fill(memory_.data(), 0, memory_.size());  // Kernels read a little past each buffer.
    }
    return memory_.data();
  }

  void upload(std::uint8_t* to, const Rope& from, ThreadPool& pool) override {
    const std::vector<Rope> pieces = from.cut(PinnedRing::slot_bytes);
    pool.for_each(pieces.size(), [&](std::size_t k) {
      select_device(device_.index);
      ring_.upload(stream_, to + k * PinnedRing::slot_bytes, pieces[k]);
    });
  }

  void download(std::span<const Download> parts) override {
    select_device(device_.index);
    ring_.download(stream_, parts);
  }

  std::vector<std::shared_ptr<std::uint8_t>> keep(std::span<const PitchedRows> images) override {
    std::vector<std::shared_ptr<std::uint8_t>> copies;
    for (std::size_t k = 0; k < images.size(); ++k) {
      if (k == copies.size()) allocate_together(device_.index, images.subspan(k), copies);
      const auto& [first, pitch, row_bytes, count] = images[k];
      check(cudaMemcpy2DAsync(copies[k].get(), row_bytes, first, pitch, row_bytes, count,
                              cudaMemcpyDefault, stream_.get()),
            "copy an image");
    }
    done_.record(stream_);
    done_.wait();
    return copies;
  }

 private:
  void run_stages(std::string_view codec, std::span<const kernels::StageKernel> stages,
                  const void* wave, Report& report) override {
    double host_ms = 0;  // The range is for profilers; the time that counts is the events'.
    const Stage range("codec kernels", host_ms);
    std::vector<kernels::StageKernel> needed;
    std::ranges::copy_if(stages, std::back_inserter(needed),
                         [&](const kernels::StageKernel& stage) { return stage.teams(wave) > 0; });
    const auto at = std::ranges::find(stages, needed[0].entry, &kernels::StageKernel::entry);
    LaunchReport first =
        loaded_.load(device_, codec, stages)[static_cast<std::size_t>(at - stages.begin())];
    first.grid = {needed[0].teams(wave), 1, 1};
    first.count = needed.size();
    add_launch(report, first);

    marks_.resize(std::max(marks_.size(), needed.size()));
    for (std::size_t k = 0; k < needed.size(); ++k) {
      void* arguments[] = {const_cast<void*>(wave)};
      marks_[k].record(stream_);
      check(cudaLaunchKernel(needed[k].entry, needed[k].teams(wave), needed[k].threads, arguments,
                             0, stream_.get()),
            "launch a kernel");
    }
    done_.record(stream_);
    done_.wait();
    for (std::size_t k = 0; k < needed.size(); ++k) {
      const double ms =
          (k + 1 < needed.size() ? marks_[k + 1] : done_).milliseconds_since(marks_[k]);
      report.timing_ms.kernel += ms;
      add_kernel_time(report.timing_ms, needed[k].name, ms);
    }
  }

  const Properties& device_;
  PinnedRing& ring_;
  LoadedCodecs& loaded_;
  SpareMemory& spare_;
  std::size_t capacity_;
  Stream stream_;
  std::vector<Event> marks_;
  Event done_{cudaEventBlockingSync};  ///< Sleeps: the cores have other waves' files to work on.
  DeviceBuffer memory_;
};

class CudaDevice final : public CodecDevice {
 public:
  CudaDevice(Properties device, std::uint64_t budget)
      : device_(std::move(device)),
        budget_(budget),
        ring_(std::clamp<std::size_t>(budget / 8 / PinnedRing::slot_bytes, 2, 16)) {}

  [[nodiscard]] unsigned multiprocessors() const override {
    return static_cast<unsigned>(device_.multiprocessors);
  }

  std::unique_ptr<CodecLane> open_lane(unsigned lanes) override {
    select_device(device_.index);
    return std::make_unique<CudaLane>(device_, ring_, loaded_, spare_, budget_ / lanes);
  }

 private:
  Properties device_;
  std::uint64_t budget_;
  PinnedRing ring_;
  LoadedCodecs loaded_;
  SpareMemory spare_;
};

}  // namespace

std::unique_ptr<CodecDevice> make_codec_device(const Properties& device, std::uint64_t budget) {
  select_device(device.index);
  return std::make_unique<CudaDevice>(device, budget);
}

}  // namespace cudakit::gpu
