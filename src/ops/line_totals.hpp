// Totals for many short lines at once, as a reduction along an axis has them. An ExactSum for each
// would outweigh its values, so a sum is kept as a few doubles, each of which takes what the one
// before has rounded away. A line for which they are too few is marked, and must be done again.
#pragma once

#include <cmath>

#include "ops/reductions.hpp"

namespace cudakit {

/// A view of doubles: a row of `width` for each field. All zero bytes are empty totals.
/// Conditions are joined by & and |, since a branch would keep a loop over lines from being SIMD.
struct LineTotals {
  static constexpr int sum_parts = 2;
  static constexpr int square_parts = 4;

  enum Field {
    lost,        ///< Not 0 if a sum was rounded.
    non_finite,  ///< The sum of the values that are not finite, and are left out of the others.
    nans,
    infs,
    sum,
    squares = sum + sum_parts,
    lowest = squares + square_parts,
    lowest_at,  ///< Each index counts from 1, and is 0 for none.
    negated_highest,
    highest_at,
    nan_at,
    fields,
  };

  double* data = nullptr;
  std::size_t width = 0;

  [[nodiscard]] std::size_t bytes() const { return fields * width * sizeof(double); }
  [[nodiscard]] CUDAKIT_HOST_DEVICE double& at(int field, std::size_t line) const {
    return data[static_cast<std::size_t>(field) * width + line];
  }

  /// A double must hold the element.
  template <class T>
  [[nodiscard]] CUDAKIT_HOST_DEVICE double value_for(std::size_t line, T element) const {
    const auto value = cast<double>(element);
    if constexpr (std::is_integral_v<T> && sizeof(T) == 8)
      at(lost, line) += fabs(value) < 0x1p53 ? 0 : 1;
    return value;
  }

  /// Returns the value, or 0 if it is not finite.
  [[nodiscard]] CUDAKIT_HOST_DEVICE double count(std::size_t line, double value,
                                                 bool skip_nan) const {
    const bool is_infinite = fabs(value) == HUGE_VAL;
    const bool is_not_a_number = is_nan(value);
    at(nans, line) += is_not_a_number ? 1 : 0;
    at(infs, line) += is_infinite ? 1 : 0;
    at(non_finite, line) += (is_infinite | (is_not_a_number & !skip_nan)) ? value : 0;
    return is_finite(value) ? value : 0;
  }

  CUDAKIT_HOST_DEVICE void add_to_sum(std::size_t line, double value) const {
    add_to_parts<sum, sum_parts>(line, value);
  }

  CUDAKIT_HOST_DEVICE void add_square(std::size_t line, double value) const {
    const double high = value * value;
    at(lost, line) += ((value != 0) & (fabs(value) < least_plain_root)) ? 1 : 0;
    add_to_parts<squares, square_parts>(line, high);
    add_to_parts<squares + 1, square_parts - 1>(line, fma(value, value, -high));
  }

  CUDAKIT_HOST_DEVICE void compare(std::size_t line, double value, double place) const {
    keep_lower(lowest, line, value, place);
    keep_lower(negated_highest, line, -value, place);
    keep_earlier_nan(line, is_nan(value) ? place : 0);
  }

  void merge(const LineTotals& other) const {
    for (std::size_t line = 0; line < width; ++line) {
      for (const int field : {lost, non_finite, nans, infs})
        at(field, line) += other.at(field, line);
      for (int k = 0; k < sum_parts; ++k) add_to_sum(line, other.at(sum + k, line));
      for (int k = 0; k < square_parts; ++k)
        add_to_parts<squares, square_parts>(line, other.at(squares + k, line));
      for (const int field : {lowest, negated_highest}) {
        if (other.at(field + 1, line) != 0)
          keep_lower(field, line, other.at(field, line), other.at(field + 1, line));
      }
      keep_earlier_nan(line, other.at(nan_at, line));
    }
  }

 private:
  /// Knuth's two-sum finds each rounding error exactly. An overflow makes it NaN.
  template <int First, int Parts>
  CUDAKIT_HOST_DEVICE void add_to_parts(std::size_t line, double value) const {
    const double before = at(First, line);
    const double after = before + value;
    const double taken = after - before;
    const double error = (before - (after - taken)) + (value - taken);
    at(First, line) = after;
    if constexpr (Parts > 1) {
      add_to_parts<First + 1, Parts - 1>(line, error);
    } else {
      at(lost, line) += fabs(error);
    }
  }

  /// The two zeros tie for the place, and -0 is the lower value.
  CUDAKIT_HOST_DEVICE void keep_lower(int field, std::size_t line, double value,
                                      double place) const {
    const double best = at(field, line);
    const double best_place = at(field + 1, line);
    const bool is_a_number = !is_nan(value);
    const bool wins = (value < best) | ((best_place == 0) & is_a_number);
    const auto either_sign = reinterpret_bits<double>(reinterpret_bits<std::uint64_t>(value) |
                                                      reinterpret_bits<std::uint64_t>(best));
    const double if_not = value == best ? either_sign : best;
    at(field, line) = wins ? value : if_not;
    at(field + 1, line) = (wins | ((value == best) & (place < best_place))) ? place : best_place;
  }

  CUDAKIT_HOST_DEVICE void keep_earlier_nan(std::size_t line, double place) const {
    const double known = at(nan_at, line);
    at(nan_at, line) = ((place != 0) & ((known == 0) | (place < known))) ? place : known;
  }
};

/// The next values of some lines that lie side by side: `rows` rows of one element from each.
struct LinesJob {
  DType dtype = DType::f32;
  const void* values = nullptr;
  std::uint64_t rows = 0;
  std::uint64_t first_row = 0;
  AccumulatorSet keeps{};
  bool skip_nan = false;
  LineTotals totals{};  ///< Added to.

  [[nodiscard]] std::uint64_t bytes_moved() const { return rows * totals.width * size_of(dtype); }
};

/// What of LineTotals a set of accumulators calls for. The counts are always kept.
struct LineWork {
  bool sums;
  bool squares;
  bool compares;

  explicit LineWork(AccumulatorSet keeps)
      : sums(keeps.has<ExactSum>()),
        squares(keeps.has<ExactSquares>()),
        compares(keeps.has<Extremes>() || keeps.has<Places>()) {}

  /// Only so many of the first are read and written.
  [[nodiscard]] int fields() const {
    if (compares) return LineTotals::fields;
    return squares ? LineTotals::lowest : LineTotals::squares;
  }
};

}  // namespace cudakit
