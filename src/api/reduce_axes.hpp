#pragma once

#include "api/vector_run.hpp"
#include "array/statistics/axis_output.hpp"

namespace cudakit {

/// Reduces each array of an input along the axes, into the output or else the report.
class AxisResults {
 public:
  AxisResults(Run& run, const VectorInput& input, const Inputs& inputs, Statistics request,
              const VectorOutput& output, bool labelled);

  /// Makes the next array one that can be read in any order.
  void prepare(Operands& operands) const;
  void add(VectorRun& vectors);
  /// Once all are added. A file appears only now, and only if none was wrong.
  void commit();

 private:
  /// Fails on axes that the array lacks.
  [[nodiscard]] Tensor reduced(const std::string& name, const Outline& outline,
                               const std::string& source) const;

  Run& run_;
  const VectorInput& input_;
  Statistics request_;
  const VectorOutput& output_;
  bool labelled_;
  std::unique_ptr<AxisOutput> results_;
};

}  // namespace cudakit
