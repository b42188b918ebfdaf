// What a pass over the data keeps, and the answers that follow from it.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "core/exact_sum.hpp"
#include "core/extremes.hpp"
#include "cudakit/vector.hpp"

namespace cudakit {

/// In the order of the enum.
constexpr std::array<std::string_view, 6> reduction_names{"sum", "mean",   "min",
                                                          "max", "argmin", "argmax"};

constexpr std::string_view name_of(Reduction reduction) {
  return reduction_names[static_cast<std::size_t>(reduction)];
}

/// Which parts of Totals to fill.
struct Wants {
  bool sum = false;
  bool extremes = false;
  bool places = false;

  bool operator==(const Wants&) const = default;
};

Wants wants_of(std::span<const Reduction> reductions);

/// All zero bytes before the first element.
struct Totals {
  ExactSum sum{};
  Extremes extremes{};
  Places places{};

  /// `other` counts its places from element `first`.
  void merge(Totals other, std::uint64_t first) {
    sum.merge(other.sum);
    extremes.merge(other.extremes);
    other.places.renumber([&](std::uint64_t index) { return first + index; });
    places.merge(other.places);
  }
};

struct Answer {
  bool is_integer = false;
  __int128_t integer = 0;
  double real = 0;  ///< Of an integer: the nearest.

  static Answer whole(__int128_t value) { return {true, value, static_cast<double>(value)}; }
};

/// For `n` elements, which only a sum allows to be none.
Answer answer_of(Reduction reduction, const Totals& totals, DType dtype, std::uint64_t n);

}  // namespace cudakit
