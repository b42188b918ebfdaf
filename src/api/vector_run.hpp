// What add, scale and reduce on files or generated input have in common.
#pragma once

#include "api/run.hpp"
#include "array/chunk_stream.hpp"

namespace cudakit {

class VectorRun {
 public:
  /// Opens the operands.
  VectorRun(Run& run, const VectorInput& input);

  Operands& operands() { return operands_; }

  /// Chooses the device and plans the launches. `problem` has the type that is computed in; its
  /// length is not read. `fits` says whether a GPU could take generated input whole.
  void plan(gpu::Problem problem, const std::function<bool(const gpu::Gpu&)>& fits);

  /// The GPU is to generate the input in its own memory, and take it in one launch.
  [[nodiscard]] bool is_resident() const { return resident_; }
  [[nodiscard]] unsigned lanes() const { return plan_.lanes; }

  /// Returns how many elements there were. For a resident job, chunks only carry its result.
  std::uint64_t stream(ChunkSteps steps);

 private:
  void describe(const Outline& outline);

  Run& run_;
  const VectorInput& input_;
  Operands operands_;
  Outline outline_;
  StreamPlan plan_;
  bool resident_ = false;
};

}  // namespace cudakit
