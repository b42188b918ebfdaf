// The rows of a sweep of one of cudakit's own operations.
#pragma once

#include "gpu/gpu.hpp"
#include "image/pixels/edit.hpp"
#include "ops/commands.hpp"
#include "sweep/sweep.hpp"

namespace cudakit::sweep {

/// An array this long is several times the L2 cache. With no GPU, a large cache is assumed.
std::uint64_t default_array_bytes(const std::optional<gpu::Properties>& device);
/// The least square, with a side that is a power of two, that has half as many cells or more.
Size square_of_about(std::uint64_t cells);
std::vector<BlockShape> default_blocks(bool two_dimensional);

/// What a sweep of `resize` does.
inline Delivery halving(ImageShape shape) {
  return {.max_size = (std::max(shape.width, shape.height) + 1) / 2};
}

class OperationPlan {
 public:
  /// Fails on a wrong request.
  OperationPlan(const SweepRequest& request, const Options& options);

  /// "add", "reduce", or for more than a sum "reduce min,max".
  [[nodiscard]] std::string subject() const;
  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] std::span<const Statistic> reductions() const { return reductions_; }
  [[nodiscard]] gpu::Problem problem_of(const Size& size) const;
  [[nodiscard]] Options options_of(const Row& row) const;
  [[nodiscard]] const gpu::Rung& rung_of(const Row& row) const;
  /// With the geometry that needs no GPU.
  [[nodiscard]] std::vector<Row> rows(const std::optional<gpu::Properties>& device) const;

 private:
  [[nodiscard]] bool only_sums() const {
    return reductions_ == std::vector<Statistic>{Reduction::sum};
  }
  [[nodiscard]] Row row_for(const Size& size, const gpu::Rung& rung, const Block& block) const;

  const SweepRequest& request_;
  const Options& options_;
  const Operation& operation_;
  std::vector<Statistic> reductions_{Reduction::sum};
  DType dtype_;
  std::vector<const gpu::Rung*> rungs_;
};

}  // namespace cudakit::sweep
