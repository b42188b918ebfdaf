// The rows of a sweep of a user's kernel, and the code that each of them runs.
#pragma once

#include <map>

#include "base/log.hpp"
#include "gpu/gpu.hpp"
#include "lab/kernel/call.hpp"
#include "lab/kernel/chosen_kernel.hpp"

namespace cudakit::lab {

class KernelPlan {
 public:
  /// Reads the file, and fails on a wrong request.
  KernelPlan(const SweepRequest& request, const Options& options);
  KernelPlan(const KernelPlan&) = delete;  // The outline looks into the source.
  KernelPlan& operator=(const KernelPlan&) = delete;

  /// A row that does not compile is invalid. If none does, it fails with the compiler's message.
  std::vector<Row> compile(const Compiler& compiler, const std::optional<gpu::Properties>& device,
                           unsigned threads, Log& log);

  [[nodiscard]] const Compiled& code_of(const Row& row) const { return code_.at(variant_of(row)); }
  /// The size need not be the row's own.
  [[nodiscard]] Call call_of(const Row& row, const Size& size) const;
  [[nodiscard]] gpu::Extent grid_of(const Row& row, const Size& size) const;
  [[nodiscard]] std::uint64_t dynamic_shared_bytes(const Row& row) const;
  [[nodiscard]] std::optional<double> tolerance() const { return request_.kernel.tolerance; }
  /// A small one that no block divides, to show a missing bounds check; nothing where the kernel
  /// cannot be given another size.
  [[nodiscard]] std::optional<Size> awkward_size(const Row& row) const;

  /// Of a row that is ok.
  [[nodiscard]] std::string describe_call(const Row& row) const;

 private:
  /// What is set at compile time.
  using Variant = std::vector<Setting>;

  [[nodiscard]] std::vector<Size> sizes(const std::optional<gpu::Properties>& device) const;
  [[nodiscard]] std::vector<Block> blocks() const;
  [[nodiscard]] Row row_for(const Size& size, const std::string& defines, const Block& block) const;
  [[nodiscard]] bool has_fixed_size() const;
  [[nodiscard]] Variant variant_of(const Row& row) const;
  [[nodiscard]] std::string instance_name(const Variant& variant) const;
  [[nodiscard]] Compiled compile_variant(const Compiler& compiler, Variant variant,
                                         const std::string& architecture) const;

  const SweepRequest& request_;
  const Options& options_;
  std::string source_;
  SourceOutline outline_;
  ChosenKernel kernel_;
  std::vector<std::pair<std::string, Variant>> combinations_;  ///< Of the -D values, by name.
  std::map<Variant, Compiled> code_;
};

}  // namespace cudakit::lab
