#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "core/generator.hpp"

namespace cudakit::test {

/// Values of both signs, with exponents from `lowest` to `highest`.
template <class T>
std::vector<T> random_floats(std::size_t n, std::uint64_t seed, int lowest = 0, int highest = 0) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<T> fraction(-1, 1);
  std::uniform_int_distribution<int> exponent(lowest, highest);
  std::vector<T> values(n);
  for (T& value : values) value = std::ldexp(fraction(random), exponent(random));
  return values;
}

/// Every pattern of bits is as likely, but NaNs and infinities become zeros.
template <class T>
std::vector<T> random_elements(std::size_t n, std::uint64_t seed) {
  std::vector<T> values(n);
  for (std::size_t i = 0; i < n; ++i) {
    const T value = AnyElement{random_bits(seed, i)}.as<T>();
    values[i] = std::isfinite(cast<double>(value)) ? value : T{};
  }
  return values;
}

/// Data on each side of every shortcut that an exact sum takes: spreads of exponents from none to
/// the type's whole range, subnormals, values next to overflow, and sums that cancel.
template <class T>
std::vector<std::vector<T>> hard_sums(std::size_t n) {
  constexpr int bottom = std::numeric_limits<T>::min_exponent - std::numeric_limits<T>::digits;
  constexpr int top = std::numeric_limits<T>::max_exponent;
  std::vector<std::vector<T>> cases;
  for (const auto& [lowest, highest] : {std::pair{0, 0},
                                        {0, 12},
                                        {0, 20},
                                        {0, 26},
                                        {0, 44},
                                        {0, 52},
                                        {-100, 100},
                                        {bottom, top},
                                        {bottom, bottom + 30},
                                        {top - 2, top},
                                        {top - 14, top - 4}}) {
    cases.push_back(random_floats<T>(n, cases.size(), lowest, highest));
    // The same values negated, in another order, leave only the one that is not.
    std::vector<T> cancelling = cases.back();
    for (std::size_t i = 1; i < n - i; ++i) cancelling[n - i] = -cancelling[i];
    cases.push_back(std::move(cancelling));
  }
  cases.emplace_back(n, std::nextafter(T{2}, T{0}));
  return cases;
}

template <class Sample>
std::vector<Sample> random_samples(std::size_t n, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<Sample> samples(n);
  for (Sample& sample : samples) sample = static_cast<Sample>(random());
  return samples;
}

}  // namespace cudakit::test
