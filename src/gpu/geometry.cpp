#include "gpu/geometry.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "core/block_sum.hpp"
#include "gpu/tuning.hpp"
#include "pixel/stage_table.hpp"

namespace cudakit::gpu {
namespace {

/// Stands in for a GPU in a dry run without one.
constexpr std::uint64_t typical_resident_threads = std::uint64_t{128} * 2048;

bool keeps_counters(const Rung& rung) {
  return rung.family == Family::histogram && rung.coverage == Coverage::resident;
}

[[noreturn]] void refuse_grid(const Rung& rung, std::uint64_t given, std::uint64_t needed) {
  fail_usage(
      "@grid {}: the {} kernel does not loop, so this job needs {} blocks; raise @grid, or leave "
      "it out",
      given, rung.name, needed);
}

void plan_one_each(const Rung& rung, const Problem& problem, const Options& options,
                   Geometry& geometry) {
  const std::uint64_t needed =
      std::max<std::uint64_t>(divide_up(problem.elements, geometry.block[0]), 1);
  const std::uint64_t least = std::min(needed, max_grid_x);
  geometry.grid[0] = options.grid.value_or(least);
  if (geometry.grid[0] < least) refuse_grid(rung, geometry.grid[0], least);
  geometry.reach = geometry.grid[0] * geometry.block[0];
  geometry.launches = divide_up(problem.elements, geometry.reach);
  geometry.idle_threads = geometry.reach - std::min(geometry.reach, problem.elements);
}

void plan_tiles(const Rung& rung, const Problem& problem, const Options& options,
                Geometry& geometry) {
  const ImageShape shape = problem.shape;
  geometry.grid = {
      std::max<std::uint64_t>(divide_up(shape.width, geometry.block[0]), 1),
      std::clamp<std::uint64_t>(divide_up(shape.height, geometry.block[1]), 1, max_grid_y)};
  if (options.grid) {
    if (*options.grid < geometry.blocks()) refuse_grid(rung, *options.grid, geometry.blocks());
    geometry.grid[0] = *options.grid / geometry.grid[1];  // Whole columns of blocks.
  }
  geometry.reach = geometry.grid[1] * geometry.block[1];
  geometry.launches = shape.width == 0 ? 0 : divide_up(shape.height, geometry.reach);
  geometry.idle_threads = geometry.blocks() * geometry.block_threads() -
                          shape.width * std::min<std::uint64_t>(shape.height, geometry.reach);
}

void plan_stage(const Problem& problem, const Options& options, Geometry& geometry) {
  const pixel::StageInfo& stage = pixel::stage_table[problem.stage];
  geometry.grid[0] = stage.on_gpu.count(problem.result);
  if (options.grid && *options.grid != geometry.grid[0])
    fail_usage("@grid {}: the {} kernel takes a block for each of its {} tiles", *options.grid,
               stage.name, geometry.grid[0]);
  geometry.reach = problem.elements;
  geometry.launches = 1;
}

unsigned oversubscription_of(const Rung& rung, const Problem& problem) {
  if (rung.coverage == Coverage::resident) return 1;
  const bool is_light = rung.family != Family::reduce || problem.keeps == keeping<ExactSum> ||
                        problem.keeps == keeping<Extremes>;
  return is_light ? tuning::oversubscription : tuning::heavy_oversubscription;
}

void plan_loop(const Rung& rung, const Problem& problem, const Options& options,
               std::uint64_t resident_blocks, Geometry& geometry) {
  const std::uint64_t block = geometry.block[0];
  const std::uint64_t width = elements_per_access(rung, problem);
  const std::uint64_t accesses = problem.elements / width;
  const bool runs = rung.coverage == Coverage::runs;
  const std::uint64_t per_block = block * (runs ? tuning::strided_run : rung.loads_per_turn);

  std::uint64_t grid = std::clamp<std::uint64_t>(divide_up(accesses, per_block), 1, max_grid_x);
  if (rung.coverage == Coverage::gpu_sized || rung.coverage == Coverage::resident) {
    if (resident_blocks == 0)
      resident_blocks = typical_resident_threads / std::max(block, std::uint64_t{64});
    grid = std::min(grid, resident_blocks * oversubscription_of(rung, problem));
  }
  geometry.grid[0] = options.grid.value_or(grid);
  geometry.reach = problem.elements;
  geometry.launches = problem.elements == 0 ? 0 : 1;

  const std::uint64_t threads = geometry.grid[0] * block;
  const std::uint64_t busy =
      runs ? divide_up(accesses, std::max<std::uint64_t>(divide_up(accesses, threads), 1))
           : std::max(accesses / per_block * block + std::min(accesses % per_block, block),
                      problem.elements % width);
  geometry.idle_threads = threads - std::min(threads, busy);
}

std::uint64_t owning_thread(const Rung& rung, const Problem& problem, const Geometry& geometry,
                            std::uint64_t element) {
  const std::uint64_t block = geometry.block[0];
  const std::uint64_t threads = geometry.grid[0] * block;
  if (rung.coverage == Coverage::runs) return element / divide_up(problem.elements, threads);
  const std::uint64_t width = elements_per_access(rung, problem);
  const std::uint64_t access = element / width;
  if (access == problem.elements / width) return element % width % threads;  // The tail.
  return access / (block * rung.loads_per_turn) % geometry.grid[0] * block + access % block;
}

}  // namespace

std::uint64_t elements_per_access(const Rung& rung, const Problem& problem) {
  if (rung.access == Access::sixteen_bytes) return 16 / problem.element_bytes();
  return rung.access == Access::four_elements ? 4 : 1;
}

void check_launch_options(const Options& options) {
  if (options.block) {
    const Block block = *options.block;
    const std::uint64_t threads = std::uint64_t{block.x} * block.y.value_or(1);
    if (threads == 0 || threads > largest_block) {
      fail_usage("@block {}{}: a block holds 1 to {} threads, not {}", block.x,
                 block.y ? fmt::format("x{}", *block.y) : "", largest_block, threads);
    }
  }
  if (options.grid && (*options.grid == 0 || *options.grid > max_grid_x)) {
    fail_usage("@grid {}: a grid holds 1 to {} blocks", *options.grid, max_grid_x);
  }
}

Geometry plan_block(const Rung& rung, const Options& options) {
  const bool tiles = rung.coverage == Coverage::tiles;
  Geometry geometry;
  geometry.block = tiles ? Extent{tuning::default_tile_width, tuning::default_tile_height}
                         : Extent{tuning::default_block, 1};
  if (keeps_counters(rung)) geometry.block[0] = tuning::histogram_block;
  if (options.block) geometry.block = {options.block->x, options.block->y.value_or(1)};
  if (!tiles) geometry.block = {geometry.block_threads(), 1};
  return geometry;
}

std::uint64_t plan_shared_bytes(const Rung& rung, const Problem& problem, std::uint64_t threads,
                                std::uint64_t most) {
  if (rung.shared_element_per_thread)
    return threads * with_type(problem.dtype, []<class T>(T) { return sizeof(Working<T>); });
  if (!keeps_counters(rung)) return 0;
  const std::uint64_t colours = colour_channels(problem.shape.channels);
  if (problem.element_bytes() > 1)
    return std::min(colours << 16, (most - tuning::histogram_carry_bytes) / 4 * 4);
  const std::uint64_t for_every_lane = colours * 256 * sizeof(unsigned) * warp_threads;
  return threads >= tuning::block_for_all_copies && for_every_lane <= most ? for_every_lane
                                                                           : for_every_lane / 2;
}

Geometry plan_launch(const Rung& rung, const Problem& problem, const Options& options,
                     std::uint64_t resident_blocks) {
  Geometry geometry = plan_block(rung, options);
  if (rung.loops()) {
    plan_loop(rung, problem, options, resident_blocks, geometry);
  } else if (rung.coverage == Coverage::staged) {
    plan_stage(problem, options, geometry);
  } else if (rung.coverage == Coverage::tiles) {
    plan_tiles(rung, problem, options, geometry);
  } else {
    plan_one_each(rung, problem, options, geometry);
  }
  return geometry;
}

std::vector<Assignment> list_assignments(const Rung& rung, const Problem& problem,
                                         const Geometry& geometry) {
  std::vector<Assignment> assignments;
  const auto [width, height] = geometry.block;
  if (rung.coverage == Coverage::staged) return assignments;
  if (rung.coverage == Coverage::tiles) {
    for (std::uint64_t pixel = 0; pixel < problem.elements / problem.shape.channels; ++pixel) {
      const std::uint64_t x = pixel % problem.shape.width;
      const std::uint64_t y = pixel / problem.shape.width;
      assignments.push_back({pixel, {x / width, y / height}, {x % width, y % height}});
    }
    return assignments;
  }
  for (std::uint64_t element = 0; element < problem.elements; ++element) {
    const std::uint64_t thread = owning_thread(rung, problem, geometry, element);
    assignments.push_back({element, {thread / width, 0}, {thread % width, 0}});
  }
  return assignments;
}

LaunchReport describe_launch(const Rung& rung, const Geometry& geometry) {
  return {.kernel = std::string(rung.name),
          .grid = {geometry.grid[0], geometry.grid[1], 1},
          .block = {geometry.block[0], geometry.block[1], 1},
          .count = geometry.launches,
          .idle_threads = geometry.idle_threads};
}

void record_geometry(const Geometry& geometry, LaunchReport& launch) {
  launch.grid = {geometry.grid[0], geometry.grid[1], 1};
  launch.count = geometry.launches;
  launch.idle_threads = geometry.idle_threads;
  launch.advice = advise(launch);
}

std::string explain_grid(const Rung& rung, const Problem& problem, const Options& options,
                         const Geometry& geometry) {
  if (is_for_images(problem.family) || problem.elements == 0) return "";
  const std::string elements =
      with_commas(problem.elements) + (problem.elements == 1 ? " element" : " elements");
  const std::uint64_t block = geometry.block_threads();
  const std::string blocks =
      with_commas(geometry.blocks()) + (geometry.blocks() == 1 ? " block" : " blocks");
  const std::uint64_t width = elements_per_access(rung, problem);
  const std::uint64_t each =
      rung.coverage == Coverage::runs ? tuning::strided_run : width * rung.loads_per_turn;
  const std::uint64_t covered = geometry.blocks() * block * each;
  const std::string sum = fmt::format("{}, {} a thread, {} a block, so {}", elements, each,
                                      counted(block, "thread"), blocks);
  if (!options.grid && geometry.blocks() == divide_up(problem.elements, each * block))
    return sum + (covered > problem.elements ? " (rounded up)" : "");
  // Elements that do not fill a wide access get no thread of their own.
  if (!options.grid && covered < problem.elements && problem.elements - covered < width) {
    return fmt::format("{} (the first threads also take the {} left over)", sum,
                       problem.elements - covered);
  }
  const bool fills_gpu =
      rung.coverage == Coverage::gpu_sized || rung.coverage == Coverage::resident;
  const std::uint64_t most =
      divide_up(problem.elements, geometry.launches * geometry.blocks() * block);
  return fmt::format(
      "{} of {}{}, so {} are about {} a thread", blocks, counted(block, "thread"),
      options.grid ? phrase(", as @grid asks") : (fills_gpu ? ", to fill the GPU" : ""), elements,
      with_commas(most));
}

std::string advise(const LaunchReport& launch) {
  const std::uint64_t threads = launch.block[0] * launch.block[1];
  if (threads % warp_threads != 0) {
    const std::uint64_t whole = divide_up(threads, warp_threads) * warp_threads;
    return fmt::format(
        "threads run in warps of 32, so a block of {} wastes {} of its {} lanes; use a multiple of "
        "32, such as 256",
        threads, whole - threads, whole);
  }
  if (const double occupancy = launch.occupancy.value_or(1);
      occupancy < 0.5 || (occupancy == 0.5 && threads == warp_threads)) {
    return phrase(
        "blocks of {} fill only {:.0f}% of the GPU's thread slots, which hides little memory "
        "latency; try @block {}",
        threads, 100 * occupancy,
        launch.occupancy_limit == "shared memory" ? largest_block : tuning::default_block);
  }
  const std::uint64_t blocks = launch.grid[0] * launch.grid[1];
  if (blocks > 1 && launch.idle_threads > blocks * threads / 2) {
    return "over half of the threads have nothing to do; use fewer or smaller blocks";
  }
  return "";
}

}  // namespace cudakit::gpu
