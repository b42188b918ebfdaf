// What add or scale is to work out, and the job that does it for some elements.
#pragma once

#include <functional>

#include "base/threads/thread_pool.hpp"
#include "gpu/geometry.hpp"

namespace cudakit {

struct Formula {
  ElementOp op = ElementOp::add;
  Scalar scalar{};
  WeightedSum sum{};
  std::optional<DType> out_dtype{};

  /// Fails on what cannot go with that many operands, or with the options.
  void check(std::size_t operands, const Options& options) const;
  /// If not, it is NumPy's a + b, a + x or a * k.
  [[nodiscard]] bool is_weighted(std::size_t operands) const;
  /// Whether operands that are all equal would give themselves again.
  [[nodiscard]] bool keeps_equal_operands(std::size_t operands) const;
  /// Whether it would make floats of integers.
  [[nodiscard]] bool has_a_fraction() const;
};

class Arithmetic {
 public:
  /// Some elements, which count from `first`.
  struct Part {
    std::vector<Operand> operands;
    std::uint64_t first;
    std::uint64_t n;
    void* out;
    bool out_on_device = false;
  };

  Arithmetic(const Formula& formula, std::span<const DType> operands, Overflow overflow);

  [[nodiscard]] DType result() const { return result_; }
  /// A weighted sum reads each operand in its own type. Any other needs them in the result's.
  [[nodiscard]] bool is_weighted() const { return weighted_.has_value(); }
  /// Whether 64-bit integers among its operands pass through f64.
  [[nodiscard]] bool may_round_integers() const { return weighted_ && !weighted_->finish.exact; }
  /// Whether an overflow is an error, which names its index.
  [[nodiscard]] bool may_fail() const {
    return weighted_ ? weighted_->finish.may_fail()
                     : !is_float(result_) && plain_.overflow == Overflow::error;
  }
  /// Its type is the widest that the job has.
  [[nodiscard]] gpu::Problem problem(std::uint64_t n) const;
  [[nodiscard]] const gpu::Rung* rung_off_the_ladder() const {
    return weighted_ ? &gpu::weighted_rung : nullptr;
  }
  /// Of one that is not weighted.
  [[nodiscard]] ElementwiseJob plain_job(const Part& part) const;

  /// Fails on an overflow, in the name of `what` if that is not empty.
  void compute(VectorBackend& backend, const Part& part, Report& report,
               std::string_view what = {}) const;
  /// Inside record_verdict(), which it leaves if the result is wrong.
  void verify(const Part& part, ThreadPool& pool, Report& report) const;

 private:
  [[nodiscard]] WeightedJob weighted_job(const Part& part) const;

  ElementwiseJob plain_;
  std::optional<WeightedJob> weighted_;
  DType result_;
};

/// Runs `work`, and notes in the report what its calls of verify() found.
void record_verdict(bool verifying, Report& report, const std::function<void()>& work);

}  // namespace cudakit
