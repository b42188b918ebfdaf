// The kinds of job, and the one interface behind which the CPU or a GPU runs them.
#pragma once

#include <array>
#include <cstdint>

#include "core/generator.hpp"
#include "core/histogram.hpp"
#include "cudakit/report.hpp"
#include "ops/operations.hpp"
#include "ops/reductions.hpp"

namespace cudakit {

/// Elements in host memory or, where `data` is null, for a GPU to generate in its own.
struct Operand {
  const void* data = nullptr;
  Generator generator{};

  [[nodiscard]] Operand from(std::uint64_t first, DType dtype) const {
    if (data != nullptr) return {static_cast<const std::uint8_t*>(data) + first * size_of(dtype)};
    Operand rest = *this;
    rest.generator.first += first;
    return rest;
  }
};

struct ElementwiseJob {
  ElementOp op = ElementOp::add;
  DType dtype = DType::f32;
  std::uint64_t n = 0;
  std::array<Operand, 2> operands{};
  AnyElement scalar{};
  void* out = nullptr;  ///< Null leaves the result on the GPU.
  Overflow overflow = Overflow::error;

  [[nodiscard]] std::uint64_t bytes_moved() const {
    return n * size_of(dtype) * (operand_count(op) + 1);
  }

  [[nodiscard]] ElementwiseJob part(std::uint64_t first, std::uint64_t count) const {
    ElementwiseJob job = *this;
    job.n = count;
    for (Operand& operand : job.operands) operand = operand.from(first, dtype);
    if (out != nullptr) job.out = static_cast<std::uint8_t*>(out) + first * size_of(dtype);
    return job;
  }
};

struct ReduceJob {
  DType dtype = DType::f32;
  std::uint64_t n = 0;
  Operand operand{};
  AccumulatorSet keeps = keeping<ExactSum>;

  [[nodiscard]] std::uint64_t bytes_moved() const { return n * size_of(dtype); }

  [[nodiscard]] ReduceJob part(std::uint64_t first, std::uint64_t count) const {
    return {dtype, count, operand.from(first, dtype), keeps};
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

struct HistogramJob {
  const void* in = nullptr;
  ImageShape shape{};
  unsigned depth = 8;

  [[nodiscard]] std::uint64_t pixels() const { return std::uint64_t{shape.width} * shape.height; }
  [[nodiscard]] unsigned sample_bytes() const { return depth > 8 ? 2 : 1; }
  [[nodiscard]] std::uint64_t bytes_moved() const {
    return pixels() * shape.channels * sample_bytes();
  }
};

/// Each run() adds its times, bytes and launches to the report.
class VectorBackend {
 public:
  virtual ~VectorBackend() = default;

  /// Under Overflow::error, returns the index of the first overflow; otherwise `no_overflow`.
  virtual std::uint64_t run(const ElementwiseJob& job, Report& report) = 0;
  virtual Totals run(const ReduceJob& job, Report& report) = 0;
};

class Backend : public VectorBackend {
 public:
  using VectorBackend::run;
  /// Returns how many samples clipped. Threads may call this at once, each with its own report.
  virtual std::uint64_t run(const ToneJob& job, Report& report) = 0;
  /// Likewise from any thread.
  virtual Histogram run(const HistogramJob& job, Report& report) = 0;
};

}  // namespace cudakit
