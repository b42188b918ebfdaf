// A bare kernel's rows under compute-sanitizer, each in a process of its own.
#pragma once

#include "sweep/check/sanitizer.hpp"
#include "sweep/subjects/kernel/file_plan.hpp"

namespace cudakit::sweep {

class KernelSanitizer {
 public:
  KernelSanitizer(const FilePlan& plan, const SweepRequest& request, const Nvcc& nvcc,
                  Invocation host)
      : plan_(plan), request_(request), sanitizer_(&nvcc, request.kernel), host_(std::move(host)) {}

  /// For --sanitize: all that are ok.
  void check(std::span<Row> rows) const;
  /// Among rows that have been judged by their results: those whose warps share memory, if the
  /// kernel has no barrier or another of its blocks is wrong.
  void look_for_hidden_races(std::span<Row> rows) const;

 private:
  /// False if some of them could not be checked.
  [[nodiscard]] bool check_each(const std::vector<Row*>& rows) const;

  const FilePlan& plan_;
  const SweepRequest& request_;
  Sanitizer sanitizer_;
  Invocation host_;
};

}  // namespace cudakit::sweep
