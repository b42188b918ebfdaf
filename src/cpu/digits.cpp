// One pass of a radix selection. SIMD makes the keys and sifts out those that are still in play;
// only they are counted one by one.
#include <algorithm>

#include "cpu/dispatch.hpp"
#include "cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/digits.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t block_size = 1024;
/// Beyond this many, looking each key up is quicker than comparing it with them all.
constexpr std::size_t most_sifted_prefixes = 64;

/// Copies the keys that have one of the prefixes, and perhaps a few more. Returns how many.
template <class Key>
std::size_t sift(const DigitJob& job, const Key* keys, std::size_t n, Key* kept) {
  const hn::ScalableTag<Key> tag;
  const auto mask = hn::Set(tag, static_cast<Key>(job.prefix_mask()));
  std::size_t count = 0;
  std::size_t i = 0;
  for (; i + hn::Lanes(tag) <= n; i += hn::Lanes(tag)) {
    const auto some = hn::Load(tag, keys + i);
    auto matches = hn::FirstN(tag, 0);
    for (const std::uint64_t prefix : job.prefixes)
      matches =
          hn::Or(matches, hn::Eq(hn::And(some, mask), hn::Set(tag, static_cast<Key>(prefix))));
    count += hn::CompressStore(some, matches, tag, kept + count);
  }
  for (; i < n; ++i) kept[count++] = keys[i];
  return count;
}

template <class Key>
void take_keys(const DigitJob& job, const Key* keys, std::size_t n, bool all_match) {
  const unsigned shift = job.shift;
  const std::uint64_t digit_mask = (std::uint64_t{1} << job.bits) - 1;
  std::uint64_t* counts = job.counts;
  if (all_match && job.keys != nullptr) {
    job.keys->insert(job.keys->end(), keys, keys + n);
    return;
  }
  if (all_match) {
    for (std::size_t i = 0; i < n; ++i) ++counts[keys[i] >> shift];
    return;
  }
  HWY_ALIGN Key kept[block_size];
  if (job.prefixes.size() <= most_sifted_prefixes) {
    n = sift(job, keys, n, kept);
    keys = kept;
  }
  for (const std::uint64_t key : std::span(keys, n)) {
    const std::uint64_t prefix = key & job.prefix_mask();
    const auto row = static_cast<std::size_t>(std::ranges::lower_bound(job.prefixes, prefix) -
                                              job.prefixes.begin());
    if (row == job.prefixes.size() || job.prefixes[row] != prefix) continue;
    if (job.keys != nullptr) {
      job.keys->push_back(key);
    } else {
      ++counts[(row << job.bits) + (key >> shift & digit_mask)];
    }
  }
}

void count_digits(const DigitJob& job) {
  with_type(job.dtype, [&]<class T>(T) {
    HWY_ALIGN RadixKey<T> keys[block_size];
    for (std::size_t first = 0; first < job.n; first += block_size) {
      const T* values = static_cast<const T*>(job.operand.data) + first;
      const std::size_t count = std::min<std::size_t>(block_size, job.n - first);
      for (std::size_t i = 0; i < count; ++i) keys[i] = radix_key(values[i]);
      take_keys(job, keys, count, job.shift + job.bits == 8 * sizeof(T));
    }
  });
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudakit::cpu {

void count_digits(const DigitJob& job) {
  CUDAKIT_DISPATCH(count_digits)(job);
}

}  // namespace cudakit::cpu
#endif
