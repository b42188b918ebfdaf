// The three kinds of job, and the one interface behind which the CPU or a GPU runs them.
#pragma once

#include <array>
#include <cstdint>

#include "core/element.hpp"
#include "core/exact_sum.hpp"
#include "core/extremes.hpp"
#include "core/generator.hpp"
#include "core/tone.hpp"
#include "cudakit/report.hpp"

namespace cudakit {

/// Elements in host memory or, where `data` is null, to be generated where they are needed.
struct Operand {
  const void* data = nullptr;
  Generator generator{};
};

struct ElementwiseJob {
  ElementOp op = ElementOp::add;
  DType dtype = DType::f32;
  std::uint64_t n = 0;
  std::array<Operand, 2> operands{};
  double scalar = 0;
  void* out = nullptr;

  [[nodiscard]] std::uint64_t bytes_moved() const {
    return n * size_of(dtype) * (operand_count(op) + 1);
  }
};

struct ReduceJob {
  DType dtype = DType::f32;
  std::uint64_t n = 0;
  Operand operand{};
  bool wants_sum = false;
  bool wants_extremes = false;

  [[nodiscard]] std::uint64_t bytes_moved() const { return n * size_of(dtype); }
};

/// All zero bytes before the first element.
struct Totals {
  ExactSum sum{};
  Extremes extremes{};

  void merge(const Totals& other) {
    sum.merge(other.sum);
    extremes.merge(other.extremes);
  }
};

struct ToneJob {
  const void* in = nullptr;
  void* out = nullptr;
  ImageShape shape{};
  const ToneTable* table = nullptr;

  [[nodiscard]] std::uint64_t pixels() const { return std::uint64_t{shape.width} * shape.height; }
  [[nodiscard]] std::uint64_t samples() const { return pixels() * shape.channels; }
  [[nodiscard]] std::uint64_t bytes_moved() const { return 2 * samples() * table->sample_bytes(); }
};

/// Each run() adds its times, bytes and launches to the report.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual void run(const ElementwiseJob& job, Report& report) = 0;
  virtual Totals run(const ReduceJob& job, Report& report) = 0;
  /// Returns how many samples clipped. Threads may call this at once, each with its own report.
  virtual std::uint64_t run(const ToneJob& job, Report& report) = 0;
};

}  // namespace cudakit
