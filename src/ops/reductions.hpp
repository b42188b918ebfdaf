// The accumulators that a pass over the data can keep, and the reductions that follow from them.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "core/exact_squares.hpp"
#include "core/extremes.hpp"
#include "core/non_finites.hpp"
#include "cudakit/vector.hpp"

namespace cudakit {

/// An accumulator is all zero bytes before the first element, and can merge() another of its kind,
/// in any order. Those that cpu/reduce.cpp and block/thread_totals.cuh have no faster way to fill
/// also need add(element), and for the GPU merge_atomically(Accumulator* into).
struct Totals {
  ExactSum sum{};
  Extremes extremes{};
  Places places{};
  ExactSquares squares{};
  NonFinites non_finites{};

  static constexpr auto members() {
    return std::tuple{&Totals::sum, &Totals::extremes, &Totals::places, &Totals::squares,
                      &Totals::non_finites};
  }

  /// Calls `visit` with a pointer to each member.
  template <class Visit>
  static constexpr void for_each_member(const Visit& visit) {
    std::apply([&](auto... member) { (visit(member), ...); }, members());
  }

  /// `other` counts its places from element `first`.
  void merge(Totals other, std::uint64_t first) {
    other.renumber([&](std::uint64_t index) { return first + index; });
    for_each_member([&](auto member) { (this->*member).merge(other.*member); });
  }

  /// Replaces each index by `renumber(index)`.
  template <class Renumber>
  void renumber(const Renumber& renumber) {
    places.renumber(renumber);
    if (non_finites.any()) non_finites.earliness = ~renumber(non_finites.first());
  }
};

/// Which members of Totals to fill.
struct AccumulatorSet {
  unsigned bits = 0;

  template <class Accumulator>
  static constexpr unsigned bit_of() {
    unsigned bit = 0;  // Set at the member, and moved up by each that follows.
    Totals::for_each_member([&]<class Each>(Each Totals::*) {
      bit = 2 * bit + (std::is_same_v<Each, Accumulator> ? 1U : 0U);
    });
    return bit;
  }

  template <class Accumulator>
  [[nodiscard]] constexpr bool has() const {
    return (bits & bit_of<Accumulator>()) != 0;
  }
  [[nodiscard]] constexpr bool covers(AccumulatorSet other) const {
    return (other.bits & ~bits) == 0;
  }
  bool operator==(const AccumulatorSet&) const = default;
};

template <class... Accumulators>
constexpr AccumulatorSet keeping{(AccumulatorSet::bit_of<Accumulators>() | ...)};

struct Answer {
  bool is_integer = false;
  __int128_t integer = 0;
  double real = 0;  ///< Of an integer: the nearest.

  static Answer whole(__int128_t value) { return {true, value, static_cast<double>(value)}; }
};

/// What a pass over `n` elements found.
struct Tally {
  const Totals& totals;
  DType dtype;
  std::uint64_t n;
  std::uint64_t skipped = 0;  ///< NaNs and missing cells, which are not among the `n`.
  std::uint64_t ddof = 0;

  [[nodiscard]] Answer spread(double (Dispersion::*measure)() const) const {
    if (totals.sum.non_finite != 0) return {.real = std::nan("")};
    return {.real = (Dispersion{totals.sum.value(), totals.squares.value(), n, ddof}.*measure)()};
  }

  [[nodiscard]] Answer norm() const {
    if ((totals.sum.non_finite & saw_nan) != 0) return {.real = std::nan("")};
    return {.real = totals.sum.non_finite != 0 ? HUGE_VAL : totals.squares.value().root()};
  }

  [[nodiscard]] Answer sum() const {
    return is_float(dtype) ? Answer{.real = totals.sum.rounded()}
                           : Answer::whole(totals.sum.whole());
  }

  [[nodiscard]] Answer extreme(bool lowest) const {
    return with_type(dtype, [&]<class T>(T) {
      const T value = lowest ? totals.extremes.lowest<T>() : totals.extremes.highest<T>();
      if constexpr (std::is_integral_v<T>) {
        return Answer::whole(value);
      } else {
        return Answer{.real = totals.extremes.has_nan<T>() ? std::nan("") : cast<double>(value)};
      }
    });
  }
};

struct ReductionOp {
  Reduction reduction;
  const char* name;
  AccumulatorSet needs;
  Answer (*answer)(const Tally&);  ///< Null for one that takes a selection.
  bool is_an_element = false;      ///< And so is printed with the elements' precision.
  bool needs_a_value = true;
};

/// In the enum's order.
inline constexpr std::array reduction_ops{
    ReductionOp{Reduction::sum, "sum", keeping<ExactSum>, [](const Tally& t) { return t.sum(); },
                false, false},
    ReductionOp{Reduction::mean, "mean", keeping<ExactSum>,
                [](const Tally& t) { return Answer{.real = t.totals.sum.rounded(t.n)}; }},
    ReductionOp{Reduction::min, "min", keeping<Extremes>,
                [](const Tally& t) { return t.extreme(true); }, true},
    ReductionOp{Reduction::max, "max", keeping<Extremes>,
                [](const Tally& t) { return t.extreme(false); }, true},
    ReductionOp{Reduction::argmin, "argmin", keeping<Places>,
                [](const Tally& t) { return Answer::whole(t.totals.places.lowest.index()); }},
    ReductionOp{Reduction::argmax, "argmax", keeping<Places>,
                [](const Tally& t) { return Answer::whole(t.totals.places.highest.index()); }},
    ReductionOp{Reduction::count,
                "count",
                {},
                [](const Tally& t) { return Answer::whole(t.n); },
                false,
                false},
    ReductionOp{Reduction::nans, "nans", keeping<NonFinites>,
                [](const Tally& t) { return Answer::whole(t.totals.non_finites.nans + t.skipped); },
                false, false},
    ReductionOp{Reduction::infs, "infs", keeping<NonFinites>,
                [](const Tally& t) { return Answer::whole(t.totals.non_finites.infs); }, false,
                false},
    ReductionOp{Reduction::variance, "var", keeping<ExactSum, ExactSquares>,
                [](const Tally& t) { return t.spread(&Dispersion::variance); }},
    ReductionOp{Reduction::standard_deviation, "std", keeping<ExactSum, ExactSquares>,
                [](const Tally& t) { return t.spread(&Dispersion::standard_deviation); }},
    ReductionOp{Reduction::norm, "norm", keeping<ExactSum, ExactSquares>,
                [](const Tally& t) { return t.norm(); }, false, false},
    ReductionOp{Reduction::median, "median", {}, nullptr},
};

constexpr const ReductionOp& operation_of(Reduction reduction) {
  return reduction_ops.at(static_cast<std::size_t>(reduction));
}

constexpr std::string_view name_of(Reduction reduction) {
  return operation_of(reduction).name;
}

/// Of the reductions that these accumulators can answer; by default, of all.
inline std::vector<std::string> reduction_names(std::optional<AccumulatorSet> kept = {}) {
  std::vector<std::string> names;
  for (const ReductionOp& op : reduction_ops) {
    if (!kept || (op.needs.bits != 0 && kept->covers(op.needs))) names.emplace_back(op.name);
  }
  return names;
}

/// A percentile goes by the median's row.
constexpr const ReductionOp& operation_of(const Statistic& statistic) {
  const Reduction* reduction = std::get_if<Reduction>(&statistic);
  return operation_of(reduction != nullptr ? *reduction : Reduction::median);
}

/// Nothing unless it is a quantile.
constexpr std::optional<double> percent_of(const Statistic& statistic) {
  if (const auto* percentile = std::get_if<Percentile>(&statistic)) return percentile->percent;
  return statistic == Statistic{Reduction::median} ? std::optional(50.0) : std::nullopt;
}

/// "mean", "p99.9".
inline std::string name_of(const Statistic& statistic) {
  const auto* percentile = std::get_if<Percentile>(&statistic);
  if (percentile == nullptr) return operation_of(statistic).name;
  std::array<char, 400> digits{};  // Enough for any double in full.
  digits[0] = 'p';
  return {
      digits.data(),
      std::to_chars(&digits[1], &digits.back(), percentile->percent, std::chars_format::fixed).ptr};
}

constexpr AccumulatorSet accumulators_for(std::span<const Statistic> statistics) {
  AccumulatorSet set;
  for (const Statistic& statistic : statistics) set.bits |= operation_of(statistic).needs.bits;
  return set;
}

constexpr AccumulatorSet accumulators_for(const Statistics& request) {
  return {accumulators_for(request.wanted).bits |
          (request.require_finite ? keeping<NonFinites>.bits : 0)};
}

}  // namespace cudakit
