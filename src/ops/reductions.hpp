// The accumulators that a pass over the data can keep, and the reductions that follow from them.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "core/exact_sum.hpp"
#include "core/extremes.hpp"
#include "cudakit/vector.hpp"

namespace cudakit {

/// An accumulator is all zero bytes before the first element, and can merge() another of its kind,
/// in any order. Those that cpu/reduce.cpp and block/thread_totals.cuh have no faster way to fill
/// also need add(element), and for the GPU merge_atomically(Accumulator* into).
struct Totals {
  ExactSum sum{};
  Extremes extremes{};
  Places places{};

  static constexpr auto members() {
    return std::tuple{&Totals::sum, &Totals::extremes, &Totals::places};
  }

  /// Calls `visit` with a pointer to each member.
  template <class Visit>
  static constexpr void for_each_member(const Visit& visit) {
    std::apply([&](auto... member) { (visit(member), ...); }, members());
  }

  /// `other` counts its places from element `first`.
  void merge(Totals other, std::uint64_t first) {
    other.places.renumber([&](std::uint64_t index) { return first + index; });
    for_each_member([&](auto member) { (this->*member).merge(other.*member); });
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

/// What a pass over `n` elements found. Only a sum allows them to be none.
struct Tally {
  const Totals& totals;
  DType dtype;
  std::uint64_t n;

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
  Answer (*answer)(const Tally&);
  bool is_an_element = false;  ///< And so is printed with the elements' precision.
};

/// In the enum's order.
inline constexpr std::array reduction_ops{
    ReductionOp{Reduction::sum, "sum", keeping<ExactSum>, [](const Tally& t) { return t.sum(); }},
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
};

constexpr const ReductionOp& operation_of(Reduction reduction) {
  return reduction_ops.at(static_cast<std::size_t>(reduction));
}

constexpr std::string_view name_of(Reduction reduction) {
  return operation_of(reduction).name;
}

/// Of the reductions that these accumulators can answer; by default, of all.
inline std::vector<std::string> reduction_names(AccumulatorSet kept = {~0U}) {
  std::vector<std::string> names;
  for (const ReductionOp& op : reduction_ops) {
    if (kept.covers(op.needs)) names.emplace_back(op.name);
  }
  return names;
}

constexpr AccumulatorSet accumulators_for(std::span<const Reduction> reductions) {
  AccumulatorSet set;
  for (const Reduction reduction : reductions) set.bits |= operation_of(reduction).needs.bits;
  return set;
}

}  // namespace cudakit
