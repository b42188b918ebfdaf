#pragma once

#include <cmath>
#include <numbers>

#include "base/buffer.hpp"
#include "base/threads/thread_pool.hpp"
#include "core/generator.hpp"

namespace cudakit::bench {

enum class Spread { uniform, normal, wide };

inline const char* name_of(Spread spread) {
  if (spread == Spread::wide) return "2^200 range";
  return spread == Spread::uniform ? "uniform" : "normal";
}

template <class T>
Buffer random_values(std::size_t n, Spread spread, std::uint64_t seed, ThreadPool& pool) {
  const Generator first{.state = random_bits(seed, 0)};
  const Generator second{.state = random_bits(seed, 1)};
  const auto value_at = [&](std::size_t i) {
    const auto u = first.at<double>(i);
    if (spread == Spread::uniform) return u;
    const auto v = second.at<double>(i);
    if (spread == Spread::wide) return std::ldexp(u - 0.5, static_cast<int>(200 * v) - 100);
    return std::sqrt(-2 * std::log(1 - u)) * std::cos(2 * std::numbers::pi * v);
  };
  Buffer values(n * sizeof(T));
  pool.for_ranges(n, 1 << 20, [&](std::size_t start, std::size_t count) {
    for (std::size_t i = start; i < start + count; ++i)
      values.as<T>()[i] = static_cast<T>(value_at(i));
  });
  return values;
}

}  // namespace cudakit::bench
