#include "sweep/check/tolerance.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/extremes.hpp"

namespace cudakit::sweep {
namespace {

template <class T>
T element_of(Bytes values, std::size_t i) {
  T value{};
  std::memcpy(static_cast<void*>(&value), values.data() + i * sizeof(T), sizeof(T));
  return value;
}

/// It is infinite between a number and what is none.
double deviation(double a, double b, double magnitude) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a - b) ? std::fabs(a - b) / std::max({magnitude, std::fabs(a), std::fabs(b)})
                              : HUGE_VAL;
}

/// Small integers, pointers and random bits all have wild exponents.
template <class Real>
bool look_like(Bytes values) {
  std::size_t numbers = 0;
  std::size_t wild = 0;
  for (std::size_t i = 0; i < values.size() / sizeof(Real); ++i) {
    const double size = std::fabs(element_of<Real>(values, i));
    numbers += size != 0 ? 1 : 0;
    wild += size == 0 || (size > 1e-20 && size < 1e20) ? 0 : 1;
  }
  return 100 * wild < numbers;
}

}  // namespace

double share_for(DType dtype, std::optional<double> given) {
  switch (dtype) {
    case DType::f64: return given.value_or(1e-9);
    case DType::f32: return given.value_or(1e-3);
    case DType::f16: return given.value_or(1e-2);
    case DType::bf16: return given.value_or(3e-2);
    default: return 0;
  }
}

double epsilon_of(DType dtype) {
  if (!is_float(dtype)) return 0;
  return with_type(dtype, []<class T>(T) { return std::ldexp(1.0, 1 - significant_bits<T>); });
}

// Each addition is off by at most half a unit in the last place of the sum.
double rounding_bound(DType dtype, std::uint64_t blocks, std::uint64_t values) {
  return epsilon_of(dtype) / 2 * static_cast<double>(blocks) /
         static_cast<double>(std::max<std::uint64_t>(values, 1));
}

double widened(double share, double noise, double bound) {
  return std::max(share, std::min(std::max(16 * noise, bound), most_rounding));
}

void Mismatch::add(Bytes a, Bytes b, DType dtype, Tolerance tolerance, std::uint64_t index) {
  if (text_of(a) == text_of(b)) return;
  with_type(dtype, [&]<class T>(T) {
    for (std::size_t i = 0; i < a.size() / sizeof(T); ++i) {
      if (element_of<BitsOf<T>>(a, i) == element_of<BitsOf<T>>(b, i)) continue;
      const double apart = std::is_integral_v<T>
                               ? HUGE_VAL
                               : deviation(cast<double>(element_of<T>(a, i)),
                                           cast<double>(element_of<T>(b, i)), tolerance.magnitude);
      worst = std::max(worst, apart);
      if ((apart > tolerance.share || tolerance.share == 0) && count++ == 0) first = index + i;
    }
  });
}

void Magnitudes::add(double value) {
  if (value == 0 || !std::isfinite(value)) return;
  ++counts_[std::bit_cast<std::uint64_t>(value) << 1 >> 53];
  ++total_;
}

void Magnitudes::add(Bytes values, DType dtype) {
  if (!is_float(dtype)) return;
  with_type(dtype, [&]<class T>(T) {
    for (std::size_t i = 0; i < values.size() / sizeof(T); ++i)
      add(cast<double>(element_of<T>(values, i)));
  });
}

double Magnitudes::usual() const {
  std::uint64_t seen = 0;
  for (std::size_t exponent = 0; exponent < counts_.size() && total_ > 0; ++exponent) {
    seen += counts_[exponent];
    if (4 * seen >= total_)
      return std::ldexp(1.0, std::min(static_cast<int>(exponent) - 1022, 1023));
  }
  return 0;
}

DType guess_type(Bytes sample, std::uint64_t bytes, bool prefers_double) {
  sample = sample.first(std::min<std::size_t>(sample.size(), 1 << 16));
  const bool may_be_double = bytes % sizeof(double) == 0 && look_like<double>(sample);
  if (bytes % sizeof(float) == 0 && look_like<float>(sample) && !(prefers_double && may_be_double))
    return DType::f32;
  return may_be_double ? DType::f64 : DType::u8;
}

}  // namespace cudakit::sweep
