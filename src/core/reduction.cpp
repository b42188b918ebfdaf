#include "core/reduction.hpp"

#include <limits>

namespace cudakit {
namespace {

template <class T>
Answer extreme_of(const Extremes& extremes, bool lowest) {
  const T value = lowest ? extremes.lowest<T>() : extremes.highest<T>();
  if constexpr (std::is_integral_v<T>) {
    return Answer::whole(value);
  } else {
    return {.real = extremes.has_nan<T>() ? std::numeric_limits<double>::quiet_NaN()
                                          : cast<double>(value)};
  }
}

}  // namespace

Wants wants_of(std::span<const Reduction> reductions) {
  using enum Reduction;
  Wants wants;
  for (const Reduction reduction : reductions) {
    wants.sum |= reduction == sum || reduction == mean;
    wants.extremes |= reduction == min || reduction == max;
    wants.places |= reduction == argmin || reduction == argmax;
  }
  return wants;
}

Answer answer_of(Reduction reduction, const Totals& totals, DType dtype, std::uint64_t n) {
  switch (reduction) {
    case Reduction::sum:
      return is_float(dtype) ? Answer{.real = totals.sum.rounded()}
                             : Answer::whole(totals.sum.whole());
    case Reduction::mean: return {.real = totals.sum.rounded(n)};
    case Reduction::argmin: return Answer::whole(totals.places.lowest.index());
    case Reduction::argmax: return Answer::whole(totals.places.highest.index());
    default:
      return with_type(dtype, [&]<class T>(T) {
        return extreme_of<T>(totals.extremes, reduction == Reduction::min);
      });
  }
}

}  // namespace cudakit
