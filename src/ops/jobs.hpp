// The kinds of job, and the one interface behind which the CPU or a GPU runs them.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/generator.hpp"
#include "core/histogram.hpp"
#include "cudakit/report.hpp"
#include "ops/line_totals.hpp"
#include "ops/operations.hpp"
#include "ops/reductions.hpp"
#include "ops/weighted_sum.hpp"
#include "pixel/tile.hpp"

namespace cudakit {

/// Elements in memory or, where `data` is null, for a GPU to generate in its own.
struct Operand {
  const void* data = nullptr;
  Generator generator{};
  bool on_device = false;  ///< `data` is in the GPU's memory.

  /// Not of one on the device.
  template <class T>
  [[nodiscard]] T at(std::uint64_t i) const {
    return data != nullptr ? static_cast<const T*>(data)[i] : generator.at<T>(i);
  }

  [[nodiscard]] Operand from(std::uint64_t first, DType dtype) const {
    Operand rest = *this;
    if (data != nullptr)
      rest.data = static_cast<const std::uint8_t*>(data) + first * size_of(dtype);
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
  bool out_on_device = false;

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

/// One pass of a radix selection. Of the elements whose radix_key() starts with one of the
/// prefixes, it counts each value of the next digit.
struct DigitJob {
  DType dtype = DType::f32;
  std::uint64_t n = 0;
  Operand operand{};
  std::span<const std::uint64_t> prefixes{};  ///< Ascending, with zeros from the digit down.
  unsigned shift = 0;                         ///< The bits below the digit.
  unsigned bits = 0;
  std::uint64_t* counts = nullptr;  ///< Added to: 2^bits for each prefix.
  /// On the CPU, in place of `counts`: the keys themselves are appended, in any order.
  std::vector<std::uint64_t>* keys = nullptr;

  [[nodiscard]] std::uint64_t prefix_mask() const { return ~std::uint64_t{0} << shift << bits; }
  [[nodiscard]] std::size_t counters() const { return prefixes.size() << bits; }
  [[nodiscard]] std::uint64_t bytes_moved() const { return n * size_of(dtype); }

  [[nodiscard]] DigitJob part(std::uint64_t first, std::uint64_t count) const {
    DigitJob job = *this;
    job.n = count;
    job.operand = operand.from(first, dtype);
    return job;
  }
};

/// Its terms' elements are in memory, each in its own type.
struct WeightedJob {
  std::vector<Term> terms{};
  Finish finish{};
  std::uint64_t n = 0;
  void* out = nullptr;
  bool out_on_device = false;

  [[nodiscard]] std::uint64_t bytes_moved() const {
    std::uint64_t each = size_of(finish.dtype);
    for (const Term& term : terms) each += size_of(term.dtype);
    return n * each;
  }

  [[nodiscard]] WeightedJob part(std::uint64_t first, std::uint64_t count) const {
    WeightedJob job = *this;
    job.n = count;
    for (Term& term : job.terms) term.data = Operand{term.data}.from(first, term.dtype).data;
    job.out = static_cast<std::uint8_t*>(out) + first * size_of(finish.dtype);
    return job;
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

/// One pixel stage, on an image in host memory.
struct StageJob {
  unsigned stage = 0;
  pixel::Task task{};  ///< Its `effect` is the backend's to set.
  std::array<std::size_t, pixel::Task::most_tables> table_bytes{};

  [[nodiscard]] std::uint64_t in_bytes() const { return task.in.pitch * task.in.shape.height; }
  [[nodiscard]] std::uint64_t out_bytes() const { return task.out.pitch * task.out.shape.height; }
};

/// What a stage or a tone did to an image.
struct Effect {
  std::uint64_t clipped = 0;  ///< Samples.
  bool changed = false;

  void add(Effect other) {
    clipped += other.clipped;
    changed |= other.changed;
  }
};

/// Each run() adds its times, bytes and launches to the report.
class VectorBackend {
 public:
  virtual ~VectorBackend() = default;

  /// Under Overflow::error, these return the index of the first overflow; otherwise `no_overflow`.
  virtual std::uint64_t run(const ElementwiseJob& job, Report& report) = 0;
  virtual std::uint64_t run(const WeightedJob& job, Report& report) = 0;
  virtual Totals run(const ReduceJob& job, Report& report) = 0;
  virtual void run(const DigitJob& job, Report& report) = 0;
  virtual void run(const LinesJob& job, Report& report) = 0;
};

class Backend : public VectorBackend {
 public:
  using VectorBackend::run;
  /// Returns how many samples clipped. Threads may call this at once, each with its own report.
  virtual std::uint64_t run(const ToneJob& job, Report& report) = 0;
  /// Likewise from any thread.
  virtual Histogram run(const HistogramJob& job, Report& report) = 0;
  /// Likewise. A GPU gives nothing if the image is too large for its memory.
  virtual std::optional<Effect> run(const StageJob& job, Report& report) = 0;
};

}  // namespace cudakit
