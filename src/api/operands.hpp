// The inputs of add, scale and reduce, from files or generated.
#pragma once

#include <optional>
#include <vector>

#include "api/run.hpp"
#include "array/read.hpp"

namespace cudakit {

class Operands {
 public:
  /// Checks the request, but opens nothing.
  Operands(Run& run, const VectorInput& input, unsigned count);

  /// Reads the headers, and returns the result's type and shape.
  Array open();
  /// Chooses the device. `arrays` is how many the job holds, its result included.
  void choose_device(unsigned arrays);
  /// Reads operand `k`, in the result's type.
  Operand load(unsigned k);
  /// Of the operand last loaded: fewer than at first if NaNs were skipped.
  [[nodiscard]] std::uint64_t size() const {
    return loaded_.empty() ? outline_.size() : loaded_.back().size();
  }

 private:
  void refuse_idle_options() const;

  Run& run_;
  const VectorInput& input_;
  unsigned count_;
  Array outline_;
  std::vector<ArrayReader> readers_;
  std::vector<Array> loaded_;
};

}  // namespace cudakit
