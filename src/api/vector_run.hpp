// What add, scale and reduce on files or generated input have in common.
#pragma once

#include "api/run.hpp"
#include "array/io/chunk_stream.hpp"
#include "array/io/inputs.hpp"

namespace cudakit {

/// The way of one array, or of several side by side, through a device.
class VectorRun {
 public:
  struct Work {
    gpu::Problem problem;  ///< It has the type that chunks are cut for. Its length is not read.
    DType result = problem.dtype;
    const gpu::Rung* rung = nullptr;  ///< If it is not the ladder's.
    /// Whether a GPU could take generated input whole.
    std::function<bool(const gpu::Gpu&)> fits = [](const gpu::Gpu&) { return true; };
    bool needs_the_host = false;  ///< Even generated input has to pass through its memory.
  };

  VectorRun(Run& run, const VectorInput& input, Sources sources, bool broadcast = false);

  Operands& operands() { return operands_; }

  /// Chooses the device, unless an earlier array has, and plans the launches.
  void plan(Work work);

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
  DType result_ = DType::f32;
  StreamPlan plan_;
  bool resident_ = false;
};

/// With no files, there are `generated` operands.
Inputs open_inputs(Run& run, const VectorInput& input, std::size_t generated);

/// Fails on a name that is an input's, or a format's that cudakit does not write.
void check_output_name(const VectorInput& input, const VectorOutput& output);

/// A new file is no more readable than any input, as with cp.
VectorOutput as_private_as(const VectorInput& input, VectorOutput output);

/// Moves the report's `vector` to the end of its `vectors`.
void file_result_under(const std::string& name, Report& report);
/// If it has just one in `vectors`, that is its `vector` too.
void keep_only_result(Report& report);

}  // namespace cudakit
