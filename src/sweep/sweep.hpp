// A sweep: what is asked for, and what comes of it.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cudakit/cudakit.hpp"
#include "sweep/launch/protocol.hpp"

namespace cudakit::sweep {

/// A problem's size. An image, or a 2-D or 3-D kernel's grid of cells, also has sides.
struct Size {
  std::uint64_t n = 0;
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint32_t depth = 0;

  static Size of_image(std::uint32_t width, std::uint32_t height) {
    return {std::uint64_t{width} * height, width, height};
  }
  auto operator<=>(const Size&) const = default;
};

constexpr std::uint64_t count_of(const Sides& sides) {
  return sides[0] * sides[1] * sides[2];
}

/// Only a user's kernel can have a third side.
struct BlockShape : Block {
  unsigned z = 1;

  [[nodiscard]] Sides sides() const { return {x, y.value_or(1), z}; }
};

struct Setting {
  std::string name;
  std::string value;
  auto operator<=>(const Setting&) const = default;
};

struct MacroValues {
  std::string name;
  std::vector<std::string> values;
  bool operator==(const MacroValues&) const = default;
};

/// How to call a kernel that has no program to call it. The strings may be expressions.
struct CallOptions {
  std::vector<Setting> arguments{};
  std::vector<Setting> inputs{};
  std::vector<Setting> expectations{};
  std::string reference{};
  std::vector<std::string> grid{};  ///< A side each. A plain count is in Options::grid instead.
  std::string shared{};
  std::optional<std::uint64_t> shared_per_thread{};
  bool operator==(const CallOptions&) const = default;
};

/// What applies only to a user's own kernel.
struct KernelOptions {
  std::vector<std::string> more_sources{};  ///< After the subject.
  std::vector<std::string> include_folders{};
  std::vector<std::string> nvcc_flags{};
  std::vector<MacroValues> defines{};
  std::vector<std::string> entries{};
  bool run = false;
  /// With `run`, the program's arguments. Without it, a whole command, which is the subject.
  std::vector<std::string> command{};
  std::string build{};  ///< For a shell, before the command is run.
  /// Which launch of a kernel to sweep, from 1. Unset for one of its heaviest shape.
  std::optional<std::uint64_t> launch{};
  std::string patch_path{};
  CallOptions call{};
  std::string block_macro{};
  std::array<std::string, 3> side_macros{};
  std::string where{};
  std::string flops{};
  std::optional<double> tolerance{};
  bool strict = false;
  bool sanitize = false;
  std::optional<double> timeout_seconds{};

  [[nodiscard]] double seconds_for_a_launch() const { return timeout_seconds.value_or(5); }
  bool operator==(const KernelOptions&) const = default;
};

/// What is empty or unset takes its default.
struct SweepRequest {
  std::string subject{};  ///< An operation or a .cu file. Empty for a command.
  std::vector<Size> sizes{};
  std::vector<BlockShape> blocks{};
  std::vector<std::string> kernels{};
  std::optional<DType> dtype{};
  std::vector<Statistic> reductions{};
  double max_seconds = 2;  ///< Of sampling, for each size.
  bool save = false;
  KernelOptions kernel{};
  std::function<void(std::string_view)> show_status = [](std::string_view) {};
};

enum class RowStatus { ok, invalid, wrong };

/// What a row's result was held to.
enum class CheckedBy { nothing, agreement, reference, program, output };

/// What a row has that comes of running the user's program.
struct FromProgram {
  bool original = false;            ///< It is the program's own launch.
  std::optional<double> speedup{};  ///< Over that.
  std::string source{};             ///< Where the launch is: "a.cu line 212".
  std::string change{};             ///< What gives this block: "ROWS to 8 (a.cu line 61)".
  std::optional<double> share{};    ///< The kernel's, of the program's time on the GPU.
  std::uint64_t launches = 0;       ///< The kernel's, in a run of the program with this block.
  bool is_rebuilt = false;          ///< It was timed in another build, and so another process.
  /// What stands for the median in the ranking, where the block changes the number of launches.
  std::optional<double> comparable_ms{};
};

struct Measurement {
  double median_ms = 0;
  double noise = 0;  ///< The samples' standard deviation over their median, ignoring outliers.
  std::uint64_t samples = 0;
};

/// One configuration.
struct Row {
  Size size{};
  std::string defines{};  ///< "TILE=16 UNROLL=2".
  LaunchReport launch{};
  RowStatus status = RowStatus::ok;
  std::string reason{};
  CheckedBy checked_by = CheckedBy::nothing;
  std::vector<std::string> warnings{};
  bool has_gap = false;  ///< It leaves an output partly unwritten, and no reference allows that.
  bool is_unsteady = false;  ///< Its result was seen to change from one run to the next.
  double rounding = 0;       ///< How far its floats are from those that it was held to, as a share.
  std::optional<FromProgram> program{};
  std::optional<double> flops{};  ///< The work of one launch.
  std::uint64_t bytes = 0;        ///< Read plus written.
  /// So small that what it writes can stay in the L2 cache, and its speed exceed the peak.
  bool cache_warm = false;
  std::optional<Measurement> time{};
  std::optional<double> bandwidth_gbs{};
  bool best = false;  ///< The fastest of its size, or within noise of that.

  [[nodiscard]] std::uint64_t block_threads() const { return count_of(launch.block); }
  [[nodiscard]] bool is_original() const { return program && program->original; }
  [[nodiscard]] std::optional<double> gflops() const {
    return flops && time ? std::optional(*flops / time->median_ms / 1e6) : std::nullopt;
  }
  /// In doublings, from the 256 threads that suit most kernels.
  [[nodiscard]] double distance_from_usual() const {
    return std::fabs(std::log2(static_cast<double>(block_threads()) / 256));
  }
  void reject(RowStatus verdict, std::string why) {
    status = verdict;
    reason = std::move(why);
  }
};

struct SweepReport {
  std::string subject{};
  std::string dtype{};
  std::string call{};  ///< Of a user's kernel, as it was inferred.
  bool dry_run = false;
  std::optional<DeviceReport> device{};
  std::vector<Row> rows{};  ///< Those that compete lie together.
  std::vector<std::string> advice{};
  std::optional<double> program_speedup{};  ///< Of its time on the GPU, with all of the advice.
  std::string patch{};                      ///< A unified diff.
  double total_ms = 0;
  std::string error{};  ///< What went wrong after the rows were measured.

  [[nodiscard]] std::optional<double> percent_of_peak(const Row& row) const {
    if (!row.bandwidth_gbs || !device || !device->peak_bandwidth_gbs) return std::nullopt;
    return 100 * *row.bandwidth_gbs / *device->peak_bandwidth_gbs;
  }
};

/// Of `options` it reads the device, the grid, `verify`, `dry_run`, the threads and the winners'
/// file.
SweepReport run_sweep(const SweepRequest& request, const Options& options);

}  // namespace cudakit::sweep
