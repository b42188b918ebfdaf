// From a problem to a grid of blocks. Arithmetic only, so a dry run needs no GPU.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "gpu/ladder.hpp"

namespace cudakit::gpu {

// Every GPU that CUDA 13 supports has these limits.

constexpr std::uint64_t max_grid_x = 2147483647;
constexpr std::uint64_t max_grid_y = 65535;

/// What a launch needs to know of a job.
struct Problem {
  Family family = Family::elementwise;
  DType dtype = DType::f32;    ///< Of an image: u8 or u16.
  std::uint64_t elements = 0;  ///< Of an image: its samples.
  ElementOp op{};
  AccumulatorSet keeps = keeping<ExactSum>;
  ImageShape shape{};
  unsigned stage = 0;   ///< A pixel stage's place in their list,
  ImageShape result{};  ///< and what it makes of `shape`.

  [[nodiscard]] std::uint64_t element_bytes() const { return size_of(dtype); }
  [[nodiscard]] std::uint64_t array_bytes() const { return elements * size_of(dtype); }
  /// Read plus written.
  [[nodiscard]] std::uint64_t bytes_moved() const {
    if (family == Family::stage)
      return array_bytes() + element_bytes() * result.width * result.height * result.channels;
    const unsigned read = family == Family::elementwise ? operand_count(op) : 1;
    return array_bytes() *
           (family == Family::reduce || family == Family::histogram ? read : read + 1);
  }
  bool operator==(const Problem&) const = default;
};

inline Problem problem_of(const ElementwiseJob& job) {
  return {Family::elementwise, job.dtype, job.n, job.op};
}

inline Problem problem_of(const ReduceJob& job) {
  return {Family::reduce, job.dtype, job.n, {}, job.keeps};
}

inline Problem problem_of(const ToneJob& job) {
  const DType samples = job.table->sample_bytes() == 1 ? DType::u8 : DType::u16;
  return {
      .family = Family::brighten, .dtype = samples, .elements = job.samples(), .shape = job.shape};
}

inline Problem problem_of(const HistogramJob& job) {
  return {.family = Family::histogram,
          .dtype = job.sample_bytes() == 1 ? DType::u8 : DType::u16,
          .elements = job.pixels() * job.shape.channels,
          .shape = job.shape};
}

inline Problem problem_of(const StageJob& job) {
  const pixel::View& in = job.task.in;
  return {.family = Family::stage,
          .dtype = in.depth > 8 ? DType::u16 : DType::u8,
          .elements = std::uint64_t{in.shape.width} * in.shape.height * in.shape.channels,
          .shape = in.shape,
          .stage = job.stage,
          .result = job.task.out.shape};
}

using Extent = std::array<std::uint64_t, 2>;

struct Geometry {
  Extent grid{1, 1};
  Extent block{1, 1};
  /// The elements (for tiles: rows) that one launch covers.
  std::uint64_t reach = 0;
  std::uint64_t launches = 0;
  std::uint64_t idle_threads = 0;

  [[nodiscard]] std::uint64_t block_threads() const { return block[0] * block[1]; }
  [[nodiscard]] std::uint64_t blocks() const { return grid[0] * grid[1]; }
};

std::uint64_t elements_per_access(const Rung& rung, const Problem& problem);

/// Fails on a block or a grid that no GPU can launch.
void check_launch_options(const Options& options);

/// The grid is left at one block.
Geometry plan_block(const Rung& rung, const Options& options);

/// The dynamic shared memory for a block of so many threads, where a block may have `most` in all.
std::uint64_t plan_shared_bytes(const Rung& rung, const Problem& problem, std::uint64_t threads,
                                std::uint64_t most);

/// `resident_blocks` is how many blocks the GPU runs at once; 0 where there is none to ask.
Geometry plan_launch(const Rung& rung, const Problem& problem, const Options& options,
                     std::uint64_t resident_blocks);

/// Who takes each element (for tiles: pixel) of an aligned array.
std::vector<Assignment> list_assignments(const Rung& rung, const Problem& problem,
                                         const Geometry& geometry);

/// Without the facts that only a GPU knows.
LaunchReport describe_launch(const Rung& rung, const Geometry& geometry);

/// Adds the grid, and what follows from it, to a launch that a GPU has described.
void record_geometry(const Geometry& geometry, LaunchReport& launch);

/// One line on what is wasteful about a launch; empty if nothing is.
std::string advise(const LaunchReport& launch);

/// For LaunchReport::arithmetic. Empty for an image.
std::string explain_grid(const Rung& rung, const Problem& problem, const Options& options,
                         const Geometry& geometry);

}  // namespace cudakit::gpu
