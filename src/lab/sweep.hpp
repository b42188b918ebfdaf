// A sweep: what is asked for, and what comes of it.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cudakit/cudakit.hpp"

namespace cudakit::lab {

/// A problem's size. An image, or a 2-D kernel's grid of cells, also has a width and a height.
struct Size {
  std::uint64_t n = 0;
  std::uint32_t width = 0;
  std::uint32_t height = 0;

  static Size of_image(std::uint32_t width, std::uint32_t height) {
    return {std::uint64_t{width} * height, width, height};
  }
  auto operator<=>(const Size&) const = default;
};

struct Setting {
  std::string name;
  std::string value;
  auto operator<=>(const Setting&) const = default;
};

struct Axis {
  std::string name;
  std::vector<std::string> values;
};

/// What applies only to a user's own kernel.
struct KernelOptions {
  std::string entry{};
  std::vector<Setting> arguments{};
  std::vector<Axis> defines{};
  std::string block_macro{};
  std::optional<std::uint64_t> shared_per_thread{};
  std::optional<double> tolerance{};
  double timeout_seconds = 5;  ///< For one launch.
};

/// What is empty or unset takes its default.
struct SweepRequest {
  std::string subject{};  ///< An operation, or the path of a .cu file.
  std::vector<Size> sizes{};
  std::vector<Block> blocks{};
  std::vector<std::string> kernels{};
  std::optional<DType> dtype{};
  std::vector<Statistic> reductions{};
  double max_seconds = 2;  ///< Of sampling, for each size.
  bool save = false;
  KernelOptions kernel{};
  std::function<void(std::string_view)> show_status = [](std::string_view) {};
};

enum class RowStatus { ok, invalid, wrong };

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
  std::uint64_t bytes = 0;  ///< Read plus written.
  /// So small that what it writes can stay in the L2 cache, and its speed exceed the peak.
  bool cache_warm = false;
  std::optional<Measurement> time{};
  std::optional<double> bandwidth_gbs{};
  bool best = false;  ///< The fastest of its size, or within noise of that.

  [[nodiscard]] std::uint64_t block_threads() const { return launch.block[0] * launch.block[1]; }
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
  std::vector<Row> rows{};  ///< Those of one size lie together.
  std::vector<std::string> advice{};
  double total_ms = 0;
  std::string error{};  ///< What went wrong after the rows were measured.

  [[nodiscard]] std::optional<double> percent_of_peak(const Row& row) const {
    if (!row.bandwidth_gbs || !device || !device->peak_bandwidth_gbs) return std::nullopt;
    return 100 * *row.bandwidth_gbs / *device->peak_bandwidth_gbs;
  }
};

/// Of `options` it reads the device, the grid, `verify`, `dry_run`, the threads and the winners'
/// file.
SweepReport sweep(const SweepRequest& request, const Options& options);

}  // namespace cudakit::lab
