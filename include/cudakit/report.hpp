#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cudakit/options.hpp"
#include "cudakit/tone.hpp"

namespace cudakit {

/// Where the job ran, and why there.
struct DeviceReport {
  DeviceKind kind = DeviceKind::cpu;
  std::string name{};
  std::string reason{};
  std::optional<int> index{};  ///< Of the GPU.
  unsigned threads = 0;        ///< CPU threads available to the job.
  std::optional<double> peak_bandwidth_gbs{};
};

/// The thread that takes one element (or pixel) of a small dry run.
struct Assignment {
  std::uint64_t element = 0;
  std::array<std::uint64_t, 2> block{};
  std::array<std::uint64_t, 2> thread{};
};

/// The first of `count` kernel launches.
struct LaunchReport {
  std::string kernel{};
  std::array<std::uint64_t, 3> grid{};
  std::array<std::uint64_t, 3> block{};
  std::uint64_t count = 0;
  std::uint64_t idle_threads = 0;
  // Known only where there is a GPU to ask.
  std::optional<std::uint64_t> shared_bytes{};
  std::optional<int> registers{};
  std::optional<double> occupancy{};  ///< From 0 to 1.
  /// Empty, "block size", "blocks per SM", "registers", "shared memory" or "grid size".
  std::string occupancy_limit{};
  bool block_is_saved = false;  ///< It came from `Options::winners_file`.
  std::string advice{};         ///< Empty unless the launch is wasteful.
  std::vector<Assignment> assignments{};
  std::string arithmetic{};  ///< How the grid follows from a vector's length, in words.
};

struct KernelTime {
  std::string name{};
  double ms = 0;
};

/// Milliseconds. Stages that run on several threads at once are summed, so can exceed `total`.
struct Timing {
  double startup = 0;
  double read = 0;
  double upload = 0;
  double kernel = 0;
  double download = 0;
  double verify = 0;
  double write = 0;
  double total = 0;
  std::vector<KernelTime> kernels{};  ///< The part of `kernel` that each stage of a codec took.
};

/// One result of `reduce`.
struct Value {
  std::string name{};  ///< "sum", "min", ...
  double number = 0;   ///< Of an integer past 2^53: the nearest.
  std::string text{};  ///< The shortest form that reads back exactly; every digit of an integer.
  bool is_integer = false;
};

/// How a job of more than one chunk went through.
struct StreamReport {
  std::uint64_t chunks = 0;
  std::uint64_t chunk_bytes = 0;
  unsigned streams = 0;                     ///< Chunks in flight; on the CPU, one for each thread.
  std::optional<HostMemory> host_memory{};  ///< On a GPU.
  double ms = 0;                            ///< From the first read to the last write.
  double overlap = 0;                       ///< The stages' times, summed, over `ms`.
};

/// How many of the finite values lie in each of some bins of one width.
struct Distribution {
  double lowest = 0;
  double highest = 0;
  std::vector<std::uint64_t> counts{};
};

struct VectorResult {
  std::uint64_t n = 0;
  std::string dtype{};
  std::vector<std::uint64_t> shape{};
  std::vector<std::string> inputs{};
  std::string output{};
  std::vector<Value> values{};  ///< In the order they were asked for.
  /// For a verified inexact sum: its distance from the exact one, and the most that is allowed.
  std::optional<double> sum_error{};
  std::optional<double> sum_error_bound{};
  std::optional<std::uint64_t> skipped{};  ///< Of the `n` elements, with `skip_nan`.
  std::string name{};                      ///< Of the column, or of the array in its file.
  /// With `require_finite`: the index, in C order, of the first NaN or infinity.
  std::optional<std::uint64_t> first_non_finite{};
  std::optional<Distribution> distribution{};
  /// With `axes`: the shape that is left. Unless they went to a file, `values` then has all of the
  /// first statistic's in C order, then all of the next one's.
  std::optional<std::vector<std::uint64_t>> reduced_shape{};
};

enum class FileStatus { ok, failed, skipped };

struct FileReport {
  std::string input{};
  std::string output{};
  FileStatus status = FileStatus::skipped;
  std::string message{};  ///< Why it failed or was skipped.
  std::vector<std::string> warnings{};
  std::uint32_t width = 0;  ///< As stored; 0 if the file was not opened.
  std::uint32_t height = 0;
  ToneReport tone{};
};

/// Totals over the images that were brightened.
struct ImageResult {
  std::uint64_t pixels = 0;
  std::uint64_t samples = 0;  ///< Colour samples; alpha is not counted.
  std::uint64_t clipped = 0;  ///< Samples that the adjustment took out of range.
  std::uint64_t bytes_in = 0;
  std::uint64_t bytes_out = 0;
  std::uint64_t passed_over = 0;  ///< Files in the folders that are not images by their extension.
  std::optional<ToneReport> tone{};  ///< Of an image that was measured in memory.
  // From measure(): each colour channel's, over all the images as they are.
  std::vector<double> mean{};
  std::vector<double> std{};
};

/// What an operation did. Parts that do not apply are empty.
struct Report {
  std::string command{};
  bool dry_run = false;
  std::optional<DeviceReport> device{};
  std::optional<LaunchReport> launch{};
  std::optional<StreamReport> stream{};
  Timing timing_ms{};
  std::uint64_t kernel_bytes = 0;  ///< Read plus written, in `timing_ms.kernel`.
  bool fits_in_cache = false;      ///< The GPU's L2 holds the data, so speed can exceed the peak.
  std::optional<bool> verified{};  ///< False: the result is wrong, and was not written to a file.
  std::string mismatch{};          ///< Where verification failed.
  std::optional<VectorResult> vector{};
  std::optional<ImageResult> image{};
  std::vector<FileReport> files{};
  /// Whatever was guessed, dropped or rounded, each as a sentence. It includes the files' own.
  std::vector<std::string> warnings{};
  /// Of several columns, or the arrays of a file of tensors. With just one, `vector` has it too.
  std::vector<VectorResult> vectors{};
  /// What a GPU would have launched, for a vector job with launch options that ran on the CPU.
  std::optional<LaunchReport> planned_launch{};
};

}  // namespace cudakit
