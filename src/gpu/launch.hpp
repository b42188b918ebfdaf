// Running a rung of the ladder on memory that is already on the device.
#pragma once

#include <variant>

#include "gpu/gpu.hpp"
#include "gpu/runtime.hpp"

namespace cudakit::gpu {

dim3 to_dim3(const Extent& extent);

/// Loads a kernel, so that its first launch is not slower than the next, and adds what it uses to
/// `launch`, whose block must be set. Returns how many of its blocks the GPU runs at once.
std::uint64_t load_kernel(const Properties& device, const void* kernel,
                          std::size_t dynamic_shared_bytes, LaunchReport& launch);

/// Queues the filling of `n` elements on the device.
void generate(const Properties& device, const Stream& stream, const Generator& generator,
              DType dtype, void* out, std::size_t n);

using AnyKernel =
    std::variant<kernels::ElementwiseKernel, kernels::BlockSumKernel, kernels::ExactKernel,
                 kernels::BrightenKernel, kernels::HistogramKernel, kernels::TileKernel>;

/// Needs no GPU.
AnyKernel kernel_for(const Rung& rung, const Problem& problem);

/// A copy of a job's input and tables, with room for its result.
class StageOnDevice {
 public:
  static std::size_t bytes_for(const StageJob& job);
  /// Queues the copies. `memory` has bytes_for() the job.
  StageOnDevice(const StageJob& job, std::uint8_t* memory, const Stream& stream);

  pixel::Task task;  ///< With the device's addresses.
  pixel::TileWave wave{};
};

class Launch {
 public:
  Launch(const Properties& device, const Problem& problem, const Options& options,
         const Winners& winners = {});

  [[nodiscard]] const Rung& rung() const { return rung_; }
  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  [[nodiscard]] const LaunchReport& report() const { return report_; }
  /// Counts one run of it, and the bytes that it moves.
  void add_to(Report& report) const;

  void elementwise(const Stream& stream, const void* a, const void* b,
                   kernels::ElementwiseSettings settings, void* out) const;

  /// Room for what each block leaves: an inexact rung's sum, or the places of its extremes.
  [[nodiscard]] std::size_t scratch_bytes() const;
  /// Overwrites `totals`. An inexact rung's sums of blocks are added exactly.
  void reduce(const Stream& stream, const void* in, void* scratch, Totals* totals) const;

  /// Adds to the count at `tone.clipped`.
  void brighten(const Stream& stream, const void* in, void* out, kernels::DeviceTone tone) const;

  /// Adds to `counts`, which are laid out as a Histogram's. `in` starts at a multiple of 16 bytes.
  void histogram(const Stream& stream, const void* in, unsigned long long* counts) const;

  void stage(const Stream& stream, const StageOnDevice& job) const;

 private:
  /// Calls `work(first, count)` for the part of `total` that each launch covers.
  template <class Work>
  void for_each_part(std::uint64_t total, const Work& work) const;
  template <class Kernel, class... Arguments>
  void enqueue(const Stream& stream, Arguments... arguments) const {
    stream.launch(std::get<Kernel>(kernel_), to_dim3(geometry_.grid), to_dim3(geometry_.block),
                  shared_bytes_, arguments...);
  }

  [[nodiscard]] std::size_t busy_blocks() const;

  const Rung& rung_;
  Problem problem_;
  AnyKernel kernel_;
  Geometry geometry_;
  std::uint64_t shared_bytes_ = 0;  ///< The dynamic ones.
  LaunchReport report_;
  bool fits_in_cache_;
  std::unique_ptr<Launch> second_pass_;
};

}  // namespace cudakit::gpu
