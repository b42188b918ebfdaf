#include "sweep/launch/held_launch.hpp"

#include "base/text/phrase.hpp"
#include "base/threads/stopwatch.hpp"
#include "gpu/occupancy.hpp"
#include "sweep/rows.hpp"
#include "sweep/timing/sampler.hpp"

namespace cudakit::sweep {

std::string HeldLaunch::describe(const Launch& launch, const gpu::Properties& device,
                                 LaunchReport& report) {
  const Sides& grid = report.grid = launch.shape.grid;
  if (grid[0] > gpu::max_grid_x || std::max(grid[1], grid[2]) > gpu::max_grid_y)
    return fmt::format("the grid: it needs {} blocks", format_extent(grid));
  const agent::Resources found = resources(launch);
  report.registers = found.registers;
  report.shared_bytes =
      static_cast<std::uint64_t>(found.static_shared_bytes) + launch.shape.shared_bytes;
  std::string limit = gpu::name_exceeded_limit(device, found.most_threads, report);
  if (!limit.empty()) return limit;
  gpu::describe_occupancy(device, found.resident_blocks, report);
  gpu::limit_occupancy_to_grid(device, report);
  return "";
}

void HeldLaunch::measure(const std::vector<std::pair<Row*, Launch>>& rows, double seconds,
                         const std::function<void(Row&, const Lost&)>& blame) {
  const auto sample = [&](std::size_t k) {
    try {
      return time(rows[k].second);
    } catch (const Lost& loss) {
      blame(*rows[k].first, loss);
      throw;
    }
  };
  const Stopwatch watch;
  const std::vector<Measurement> times =
      sample_in_rounds({rows.size(), sample, [&] { return watch.milliseconds() / 1000; }, seconds});
  for (std::size_t k = 0; k < rows.size(); ++k) rows[k].first->time = times[k];
}

}  // namespace cudakit::sweep
