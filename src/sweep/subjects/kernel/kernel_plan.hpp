// The rows of one of a user's kernels, and the code that each of them runs.
#pragma once

#include <map>

#include "gpu/gpu.hpp"
#include "sweep/subjects/kernel/call.hpp"

namespace cudakit::sweep {

class KernelPlan {
 public:
  /// `file` is the one to compile. Fails on a request that does not suit the kernel.
  KernelPlan(SweepRequest request, std::optional<std::uint64_t> grid, const SourceFile& file,
             const KernelOutline& kernel, const StoredArrays& arrays);

  [[nodiscard]] const ChosenKernel& kernel() const { return kernel_; }
  [[nodiscard]] const SweepRequest& request() const { return request_; }
  [[nodiscard]] bool is_given_a_grid() const { return grid_ || !call_options().grid.empty(); }
  [[nodiscard]] bool has_fixed_size() const;

  /// Those that were asked for, or else one that suits it.
  [[nodiscard]] std::vector<Size> sizes(const std::optional<gpu::Properties>& device) const;
  /// With their blocks, but not yet their grids, which may need the compiler's types.
  [[nodiscard]] std::vector<Row> rows(const Size& size) const;
  /// By --where. Until the row is compiled, a condition on the arguments holds.
  [[nodiscard]] bool is_wanted(const Row& row) const;

  /// Nothing if the row's code is had already. Threads may run such jobs at once.
  [[nodiscard]] std::function<void()> compilation_of(const Row& row, const Nvcc& nvcc);
  [[nodiscard]] const Compiled& code_of(const Row& row) const { return code_.at(variant_of(row)); }
  /// " with A=1, B=2".
  [[nodiscard]] std::string describe_variant(const Row& row) const;
  /// Gives a compiled row its grid, or rejects it.
  void complete(Row& row) const;

  /// The size need not be the row's own.
  [[nodiscard]] Call call_of(const Row& row, const Size& size) const;
  [[nodiscard]] Sides grid_of(const Row& row, const Size& size) const;
  [[nodiscard]] std::uint64_t dynamic_shared_bytes(const Row& row, const Size& size) const;
  /// Nothing where the kernel cannot be given another size. An awkward one is small and no block
  /// divides it, to show a missing bounds check; a round one is small, and the usual blocks do.
  [[nodiscard]] std::optional<Size> awkward_size(const Row& row) const;
  [[nodiscard]] std::optional<Size> round_size(const Row& row) const;

  /// Of a row that is ok.
  [[nodiscard]] std::string describe_call(const Row& row) const;

 private:
  /// What is set at compile time.
  using Variant = std::vector<Setting>;

  [[nodiscard]] const CallOptions& call_options() const { return request_.kernel.call; }
  [[nodiscard]] std::optional<Size> size_of_the_inputs() const;
  [[nodiscard]] Size fitted(Size size) const;
  [[nodiscard]] bool can_be_resized(const Row& row) const;
  [[nodiscard]] std::vector<BlockShape> blocks(const Size& size) const;
  [[nodiscard]] Variant variant_of(const Row& row) const;
  [[nodiscard]] std::string instance_name(const Variant& variant) const;
  [[nodiscard]] Compiled compile(const Nvcc& nvcc, Variant variant) const;
  /// What an expression may use without the kernel being compiled, and what with.
  [[nodiscard]] std::optional<double> constant(const std::string& name, const Row& row,
                                               const Size& size) const;
  [[nodiscard]] NameLookup names(const Row& row, const Size& size) const;

  SweepRequest request_;
  std::optional<std::uint64_t> grid_;
  const SourceFile& file_;
  const StoredArrays& arrays_;
  SourceOutline outline_;
  ChosenKernel kernel_;
  std::vector<Combination> combinations_;
  std::map<Variant, Compiled> code_;
};

}  // namespace cudakit::sweep
