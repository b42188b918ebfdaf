// The GPU as an image codec sees it: memory, copies, and launches of its stages. No CUDA types.
#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <span>

#include "base/rope.hpp"
#include "base/threads/thread_pool.hpp"
#include "codec/stages.hpp"
#include "cudakit/report.hpp"

namespace cudakit::gpu {

struct Download {
  const void* from;
  std::span<std::uint8_t> to;
};

/// Rows of bytes, in the lane's memory or the host's.
struct PitchedRows {
  const std::uint8_t* first;
  std::size_t pitch;
  std::size_t row_bytes;
  std::size_t count;
};

/// A stream with its own memory, which takes one wave after another. Several lanes work at once, so
/// that their copies and kernels overlap.
class CodecLane {
 public:
  virtual ~CodecLane() = default;

  [[nodiscard]] virtual unsigned multiprocessors() const = 0;
  /// The most that can be reserved.
  [[nodiscard]] virtual std::size_t capacity() const = 0;
  /// What the memory held before may be lost.
  virtual std::uint8_t* reserve(std::size_t bytes) = 0;
  virtual void upload(std::uint8_t* to, const Rope& from, ThreadPool& pool) = 0;
  /// Threads may call this at once.
  virtual void download(std::span<const Download> parts) = 0;
  /// Copies each, without its padding, to device memory that outlives the lane.
  virtual std::vector<std::shared_ptr<std::uint8_t>> keep(std::span<const PitchedRows> images) = 0;

  /// Runs the stages of the wave's codec, and waits for them. Adds their times to the report.
  template <class Wave>
  void run(const Wave& wave, Report& report) {
#ifdef CUDAKIT_WITH_CUDA
    run_stages(Wave::codec, kernels::stage_kernels<Wave>(), &wave, report);
#else
    run_stages(Wave::codec, {}, &wave, report);
#endif
  }

  template <class T>
  std::vector<T> fetch(const T* from, std::size_t count) {
    std::vector<T> values(count);
    const Download all{from, {reinterpret_cast<std::uint8_t*>(values.data()), count * sizeof(T)}};
    download({&all, 1});
    return values;
  }

 private:
  virtual void run_stages(std::string_view codec, std::span<const kernels::StageKernel> stages,
                          const void* wave, Report& report) = 0;
};

class CodecDevice {
 public:
  virtual ~CodecDevice() = default;

  [[nodiscard]] virtual unsigned multiprocessors() const = 0;
  /// One of `lanes` that share the device's memory budget.
  virtual std::unique_ptr<CodecLane> open_lane(unsigned lanes) = 0;
};

/// Ready once CUDA has started; null if there turns out to be no GPU.
using FutureDevice = std::shared_future<CodecDevice*>;

/// A lane that threads take turns at, for the images that they have decoded themselves.
class SharedLane {
 public:
  SharedLane(FutureDevice device, unsigned lanes) : device_(std::move(device)), lanes_(lanes) {}

  /// Calls work(lane), if there is a GPU.
  template <class Work>
  void use(const Work& work) {
    if (device_.get() == nullptr) return;
    const std::scoped_lock lock(mutex_);
    if (!lane_) lane_ = device_.get()->open_lane(lanes_);
    work(*lane_);
  }

 private:
  FutureDevice device_;
  unsigned lanes_;
  std::mutex mutex_;
  std::unique_ptr<CodecLane> lane_;
};

}  // namespace cudakit::gpu
