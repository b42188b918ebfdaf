// A sweep of kernels that have no program to call them: which they are, and all of their rows.
#pragma once

#include <list>

#include "base/log.hpp"
#include "sweep/subjects/kernel/kernel_plan.hpp"

namespace cudakit::sweep {

class FilePlan {
 public:
  /// Reads the files, and fails on a wrong request.
  FilePlan(const SweepRequest& request, const Options& options, Log& log);

  /// A row that does not compile is invalid. If none does, it fails with the compiler's message.
  std::vector<Row> compile(const Nvcc& nvcc, const std::optional<gpu::Properties>& device,
                           unsigned threads);

  [[nodiscard]] const KernelPlan& of(const Row& row) const;
  /// The launch that says what is right for that row, if there is a reference.
  [[nodiscard]] const Row* reference_for(const Row& row) const;
  /// One for each kernel.
  [[nodiscard]] std::string describe_calls(const std::vector<Row>& rows) const;

 private:
  struct Entry {
    const SourceFile* file;
    const KernelOutline* kernel;
    bool operator==(const Entry&) const = default;
  };

  [[nodiscard]] std::vector<Entry> candidates(bool with_headers) const;
  [[nodiscard]] Entry find(const std::string& name, std::string_view option) const;
  [[nodiscard]] std::vector<Entry> entries() const;
  void check_names(const std::vector<Entry>& all) const;
  void add_plan(const Entry& entry, const std::vector<Entry>& all, bool is_swept);
  void choose_references(const std::vector<Row>& rows);
  void compile(std::vector<Row>& rows, const Nvcc& nvcc, unsigned threads);
  void refuse_if_none_compiles(const std::vector<Row>& rows) const;

  const SweepRequest& request_;
  const Options& options_;
  Log& log_;
  SourceFiles sources_;
  StoredArrays arrays_;
  std::list<KernelPlan> plans_;  ///< Those that are swept, and then any reference that is not.
  std::size_t swept_ = 0;
  std::string reference_;
  std::vector<Row> references_;
};

}  // namespace cudakit::sweep
