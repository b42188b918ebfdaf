#include "array/io/skipping.hpp"

#include <algorithm>

namespace cudakit {
namespace {

template <class T>
bool any_nan(std::span<const T> values) {
  unsigned found = 0;  // With no early exit, so that it becomes SIMD.
  for (const T value : values) found |= is_nan(value) ? 1U : 0U;
  return found != 0;
}

template <class T>
std::size_t copy_numbers(std::span<const T> values, T* to) {
  std::size_t kept = 0;
  for (const T value : values) {
    to[kept] = value;
    kept += is_nan(value) ? 0U : 1U;
  }
  return kept;
}

}  // namespace

KeptValues::KeptValues(const ReduceJob& all, std::span<const std::size_t> gaps, void* spare)
    : all_(all), gaps_(gaps), kept_(all) {
  with_type(all.dtype, [&]<class T>(T) {
    const std::span values(static_cast<const T*>(all.operand.data), all.n);
    if (gaps.empty() && !any_nan(values)) return;
    kept_.operand.data = spare;
    kept_.n = 0;
    for (std::size_t k = 0, start = 0; k <= gaps.size(); ++k) {
      const std::size_t end = k < gaps.size() ? gaps[k] : values.size();
      kept_.n += copy_numbers(values.subspan(start, end - start), static_cast<T*>(spare) + kept_.n);
      start = end + 1;
    }
  });
}

std::uint64_t KeptValues::first_left_out() const {
  if (!gaps_.empty()) return gaps_[0];
  return with_type(all_.dtype, [&]<class T>(T) {
    const std::span values(static_cast<const T*>(all_.operand.data), all_.n);
    return static_cast<std::uint64_t>(std::ranges::find_if(values, is_nan<T>) - values.begin());
  });
}

std::uint64_t KeptValues::original_index(std::uint64_t index) const {
  if (kept_.n == all_.n) return index;
  for (const std::size_t gap : gaps_) index += gap <= index ? 1 : 0;
  with_type(all_.dtype, [&]<class T>(T) {
    const T* values = static_cast<const T*>(all_.operand.data);
    for (std::uint64_t i = 0; i <= index; ++i) index += is_nan(values[i]) ? 1U : 0U;
  });
  return index;
}

}  // namespace cudakit
