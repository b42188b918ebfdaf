// What every operation does around its own work: check the options, choose the device once, and
// keep the report.
#pragma once

#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <string>

#include "base/log.hpp"
#include "base/threads/stopwatch.hpp"
#include "base/threads/thread_pool.hpp"
#include "cpu/cpu_backend.hpp"
#include "gpu/gpu.hpp"

namespace cudakit {

/// The device that a job suits, for `auto` to follow when no launch option settles it.
struct Preference {
  bool gpu = false;
  std::string reason{};
  int least_multiprocessors = 0;   ///< A smaller GPU would be slower than the CPU.
  std::uint64_t least_memory = 0;  ///< So would one whose other users leave its codecs less.
};

/// The launch options that were given, as the command line spells them.
std::vector<std::string> launch_options(const Options& options);

/// The options that only a GPU's pipeline reads, likewise. They do not choose the device.
std::vector<std::string> stream_options(const Options& options);

/// For a job that moves `bytes` through one kernel, from and to host memory.
Preference preference_in_memory(std::uint64_t bytes);

class Run {
 public:
  Run(const Operation& operation, const Options& options);

  /// Runs `work`, and returns the finished report. An error leaves with the report so far.
  Report perform(const std::function<void()>& work);

  /// Starts CUDA on another thread, for a job that is likely to choose the GPU later.
  void start_gpu_early(int least_multiprocessors);
  void choose_device(const Preference& preference);
  /// In its place, for a job that needs no memory on the GPU that the options name.
  void use_gpu_that_has_the_data();
  /// Reports the CPU as the device.
  void use_cpu(std::string reason);
  /// Refuses a grid that is too small, GPU or not. It records the launch of a dry run, or the one
  /// that a job on the CPU would have had.
  void plan(const gpu::Problem& problem, const gpu::Rung* off_the_ladder = nullptr);

  [[nodiscard]] const Operation& operation() const { return operation_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const gpu::Rung& rung() const { return rung_; }
  /// Null on the CPU.
  [[nodiscard]] gpu::Gpu* gpu() const { return gpu_.get(); }
  Backend& backend() { return gpu_ ? static_cast<Backend&>(*gpu_) : cpu_; }
  Backend& cpu() { return cpu_; }
  /// The session's, if it has one for this GPU.
  std::shared_ptr<gpu::CodecDevice> open_codec_device();
  /// What the GPU's codecs must save to be worth using.
  [[nodiscard]] double gpu_overhead_seconds() const;
  ThreadPool& pool() { return pool_; }
  Log& log() { return log_; }
  Report& report() { return report_; }

 private:
  /// Returns why not, or nothing.
  std::string try_gpu(const Preference& preference);
  void report_gpu(std::string reason);

  gpu::Winners saved_winners();
  [[nodiscard]] bool has_warm_codecs() const;

  Stopwatch watch_;
  const Operation& operation_;
  const Options& options_;
  const gpu::Rung& rung_;
  Log log_;
  std::optional<Session> own_session_;
  Session::State& session_;
  std::unique_lock<std::recursive_mutex> turn_;
  ThreadPool& pool_;
  cpu::CpuBackend cpu_{pool_};
  std::shared_ptr<gpu::Gpu> gpu_;
  Report report_;
  std::future<double> early_start_ms_;
};

}  // namespace cudakit
