#include "api/elementwise_arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "array/promotion.hpp"
#include "array/reference/elementwise.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "base/threads/stage.hpp"

namespace cudakit {
namespace {

struct WrongResult {
  std::string mismatch;
};

bool is_real(const Scalar& scalar) {
  return std::holds_alternative<double>(scalar.value) ||
         std::holds_alternative<HugeInteger>(scalar.value);
}

Coefficient coefficient_of(const Scalar& scalar) {
  return std::visit(
      []<class Number>(Number number) -> Coefficient {
        if constexpr (std::is_same_v<Number, HugeInteger>) {
          return {number.nearest, 0};
        } else if constexpr (std::is_same_v<Number, double>) {
          return {number, 0};
        } else {
          return {static_cast<double>(number), number};
        }
      },
      scalar.value);
}

/// Doubles are far quicker, and give the same result while the total is small: with a small
/// divisor, no quotient then comes near enough to a tie for a second rounding to matter.
void choose_total_for_integers(WeightedJob& job) {
  Finish& finish = job.finish;
  double largest = std::fabs(finish.offset.real);
  for (const Term& term : job.terms)
    largest += std::ldexp(std::fabs(term.weight.real), 8 * static_cast<int>(size_of(term.dtype)));
  if (largest > 0x1p126 || std::fabs(finish.divisor.real) >= 0x1p64) {
    fail_usage(
        "the weights are too large for an exact sum; write them with a decimal point for one in "
        "f64");
  }
  finish.exact = largest > 0x1p51 || std::fabs(finish.divisor.real) > 0x1p27;
  finish.offset.real += 0.0;  // Integers have no minus zero.
  if (finish.divisor.whole > 0) return;
  const auto negate = [](Coefficient& number) { number = {-number.real, -number.whole}; };
  negate(finish.divisor);
  for (Term& term : job.terms) negate(term.weight);
}

/// The mean of finite values is finite, even where their total, or that of the weights, is not.
void keep_mean_in_range(WeightedJob& job) {
  double largest = 0;
  for (const Term& term : job.terms) largest = std::max(largest, std::fabs(term.weight.real));
  if (!std::isfinite(largest)) return;
  // Weights that are far from 1 would overflow, or lose the values to underflow.
  if (const int power = std::ilogb(largest); std::abs(power) > 200) {
    job.finish.divisor.real = 0;
    for (Term& term : job.terms)
      job.finish.divisor.real += term.weight.real = std::ldexp(term.weight.real, -power);
    largest = 2;
  }
  if (std::ranges::count(job.terms, DType::f64, &Term::dtype) > 0)
    job.finish.shrink =
        std::ldexp(1.0, -std::ilogb(largest * static_cast<double>(job.terms.size())) - 2);
}

WeightedJob weighted_job_for(const Formula& formula, std::span<const DType> operands,
                             Finish finish) {
  WeightedJob job;
  Coefficient all_weights{0, 0};
  double rounding = 0;  // The most by which the weights, as typed, differ from these in their sum.
  for (std::size_t k = 0; k < operands.size(); ++k) {
    Scalar weight = formula.op == ElementOp::scale ? formula.scalar : Scalar(1);
    if (!formula.sum.weights.empty()) weight = formula.sum.weights[k];
    const Coefficient factor =
        job.terms.emplace_back(Term{nullptr, operands[k], coefficient_of(weight)}).weight;
    all_weights = {all_weights.real + factor.real, all_weights.whole + factor.whole};
    if (is_real(weight)) rounding += std::abs(factor.real) * 0x1p-52;
  }
  const bool has_real_numbers = std::ranges::any_of(formula.sum.weights, is_real) ||
                                (operand_count(formula.op) == 1 && is_real(formula.scalar));
  if (!has_real_numbers) all_weights.real = static_cast<double>(all_weights.whole);
  if (formula.op == ElementOp::add_scalar) finish.offset = coefficient_of(formula.scalar);
  if (formula.sum.mean) finish.divisor = all_weights;
  if (formula.sum.mean && (all_weights.real == 0 ||
                           (std::isfinite(rounding) && std::abs(all_weights.real) <= rounding)))
    fail_usage("@mean: the weights add up to 0, so there is no weighted mean");
  job.finish = finish;
  if (!has_real_numbers && std::ranges::none_of(operands, is_float)) {
    choose_total_for_integers(job);
  } else if (formula.sum.mean) {
    keep_mean_in_range(job);
  }
  return job;
}

}  // namespace

void Formula::check(std::size_t operands, const Options& options) const {
  if (op == ElementOp::add_scalar && (sum.mean || !sum.weights.empty()))
    fail_usage("@scalar cannot go with @weights or @mean");
  if (!sum.weights.empty() && sum.weights.size() != operands) {
    fail_usage("@weights: it has {} for {}; give one for each",
               counted(sum.weights.size(), "weight"), counted(operands, "input"));
  }
  if (out_dtype == DType::boolean) fail_usage("@out_dtype: a result cannot be made bool; use u8");
  if (is_weighted(operands) && !options.kernel.empty()) {
    fail_usage(
        "@kernel {}: with @weights, @mean, @out_dtype or over two inputs there is only one kernel",
        options.kernel);
  }
}

bool Formula::is_weighted(std::size_t operands) const {
  return operands != operand_count(op) || !sum.weights.empty() || sum.mean || out_dtype;
}

bool Formula::keeps_equal_operands(std::size_t operands) const {
  if (sum.mean) return true;
  if (op != ElementOp::add) return coefficient_of(scalar).real == (op == ElementOp::scale ? 1 : 0);
  if (sum.weights.empty()) return operands == 1;
  double total = 0;
  double rounding = 0;
  for (const Scalar& weight : sum.weights) {
    total += coefficient_of(weight).real;
    rounding += is_real(weight) ? std::abs(coefficient_of(weight).real) * 0x1p-52 : 0;
  }
  return std::abs(total - 1) <= rounding * static_cast<double>(operands);
}

bool Formula::has_a_fraction() const {
  return sum.mean || std::ranges::any_of(sum.weights, is_real) ||
         (operand_count(op) == 1 && std::holds_alternative<double>(scalar.value));
}

Arithmetic::Arithmetic(const Formula& formula, std::span<const DType> operands, Overflow overflow)
    : plain_{.op = formula.op, .overflow = overflow}, result_(operands[0]) {
  for (const DType dtype : operands) result_ = promote(result_, dtype);
  const bool has_numbers =
      operand_count(formula.op) == 1 || formula.sum.mean || !formula.sum.weights.empty();
  if (has_numbers) result_ = promote(result_, formula.has_a_fraction() ? Scalar(0.5) : Scalar(1));
  if (formula.is_weighted(operands.size())) {
    result_ = formula.out_dtype.value_or(result_);
    // Booleans add as bytes, and are true from 1 up. A float whose type was not asked for becomes
    // infinite, as in NumPy.
    if (result_ == DType::boolean) overflow = Overflow::saturate;
    if (is_float(result_) && !formula.out_dtype) overflow = Overflow::wrap;
    weighted_ = weighted_job_for(formula, operands, {.dtype = result_, .overflow = overflow});
    return;
  }
  plain_.dtype = result_;
  if (!has_numbers) return;
  const std::optional<AnyElement> element = element_of(formula.scalar, result_);
  if (!element) {
    fail("--{}: {}; write it with a decimal point for an f64 result",
         operation_of(formula.op).scalar.name, describe_misfit(formula.scalar, result_));
  }
  plain_.scalar = *element;
}

gpu::Problem Arithmetic::problem(std::uint64_t n) const {
  DType widest = result_;
  for (const Term& term : weighted_ ? std::span(weighted_->terms) : std::span<const Term>()) {
    if (size_of(term.dtype) > size_of(widest)) widest = term.dtype;
  }
  return {Family::elementwise, widest, n, plain_.op};
}

ElementwiseJob Arithmetic::plain_job(const Part& part) const {
  ElementwiseJob job = plain_;
  std::ranges::copy(part.operands, job.operands.begin());
  job.n = part.n;
  job.out = part.out;
  job.out_on_device = part.out_on_device;
  return job;
}

WeightedJob Arithmetic::weighted_job(const Part& part) const {
  WeightedJob job = weighted_.value_or(WeightedJob{});
  for (std::size_t k = 0; k < job.terms.size(); ++k) {
    job.terms[k].data = part.operands[k].data;
    job.terms[k].on_device = part.operands[k].on_device;
  }
  job.n = part.n;
  job.out = part.out;
  job.out_on_device = part.out_on_device;
  return job;
}

void Arithmetic::compute(VectorBackend& backend, const Part& part, Report& report,
                         std::string_view what) const {
  const std::uint64_t at =
      weighted_ ? backend.run(weighted_job(part), report) : backend.run(plain_job(part), report);
  if (at == no_overflow) return;
  std::string remedy = "make an input f64";
  if (operand_count(plain_.op) == 1)
    remedy = fmt::format("write --{} with a decimal point for an f64 result",
                         operation_of(plain_.op).scalar.name);
  if (weighted_) remedy = phrase("a wider @out_dtype");
  fail("{}{}the result at index {} overflows {}; give @overflow wrap or saturate, or {}", what,
       what.empty() ? "" : ": ", part.first + at, name_of(result_), remedy);
}

void Arithmetic::verify(const Part& part, ThreadPool& pool, Report& report) const {
  const Stage stage("verify", report.timing_ms.verify);
  std::string mismatch = weighted_ ? find_mismatch(weighted_job(part), pool, part.first)
                                   : find_mismatch(plain_job(part), pool, part.first);
  if (!mismatch.empty()) throw WrongResult{std::move(mismatch)};
}

void record_verdict(bool verifying, Report& report, const std::function<void()>& work) {
  try {
    work();
    if (verifying) report.verified = true;
  } catch (const WrongResult& wrong) {
    report.verified = false;
    report.mismatch = wrong.mismatch;
  }
}

}  // namespace cudakit
