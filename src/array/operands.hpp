// The inputs of add, scale and reduce, opened together.
#pragma once

#include <memory>
#include <vector>

#include "array/source.hpp"
#include "ops/operations.hpp"

namespace cudakit {

class Operands {
 public:
  /// Fails on a wrong request, before anything is opened.
  static void check(const Operation& operation, const VectorInput& input);

  /// Reads the headers, and the start of any text.
  Operands(const Operation& operation, const VectorInput& input, ThreadPool& pool, Log& log);

  /// Their common shape and promoted type. It is in Fortran order if they all are.
  [[nodiscard]] const Outline& outline() const { return outline_; }
  [[nodiscard]] const std::vector<std::unique_ptr<Source>>& sources() const { return sources_; }

  /// For a job that needs it. This is far slower than reading a file in its own order.
  void use_c_order();
  /// Reads an open-ended input through, only to learn its length.
  void measure();

  /// Fails where the two have ended at different lengths.
  void require_same_length(std::uint64_t first, std::uint64_t second) const;

 private:
  ThreadPool& pool_;
  std::vector<std::unique_ptr<Source>> sources_;
  Outline outline_;
};

}  // namespace cudakit
