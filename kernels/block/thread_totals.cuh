// A thread's part of each accumulator. add() takes some values, the first of which has `index`, and
// keeps what it can in registers. flush() hands that on; the whole block must call it.
#pragma once

#include "block/block_accumulator.cuh"
#include "ops/reductions.hpp"

namespace cudakit::kernels {

struct Destination {
  Totals* totals;
  Places* places_of_block;  ///< Null if the kernel keeps them only because it keeps everything.
  std::size_t n;  ///< The launch's elements. A block past their end has no room for its places.
};

/// Thread 0 gets the result. Called only at a kernel's end, so one copy serves them all.
template <class Accumulator>
__device__ __noinline__ Accumulator merged_over_block(Accumulator mine) {
  return block_reduce(mine, [](Accumulator left, const Accumulator& right) {
    left.merge(right);
    return left;
  });
}

/// The plain way, for an accumulator that has none of its own below.
template <class Accumulator, class T>
struct ThreadTotal {
  static constexpr auto member = std::get<Accumulator Totals::*>(Totals::members());
  Accumulator mine{};

  template <unsigned Count>
  __device__ void add(const T (&values)[Count], std::size_t /*index*/) {
    for (const T value : values) mine.add(value);
  }

  __device__ void flush(const Destination& to) {
    mine = merged_over_block(mine);
    if (threadIdx.x == 0) mine.merge_atomically(&(to.totals->*member));
  }
};

/// Floats go straight to the block's accumulator. Integers need it only at the end.
template <class T>
struct ThreadTotal<ExactSum, T> {
  __int128_t whole = 0;

  __device__ static BlockAccumulator& block() {
    __shared__ BlockAccumulator accumulator;
    return accumulator;
  }

  __device__ ThreadTotal() { block().clear(); }

  template <unsigned Count>
  __device__ void add(const T (&values)[Count], std::size_t /*index*/) {
    if constexpr (!std::is_integral_v<T>) {
      block().add(values);
    } else if constexpr (sizeof(T) == 1 && Count % 4 == 0) {
      // A dot product with ones adds four bytes in one instruction, with no unpacking.
      Widened<T> sum = 0;
      for (unsigned i = 0; i < Count; i += 4) {
        Widened<T> four;
        memcpy(&four, values + i, 4);
        sum = __dp4a(four, Widened<T>{0x01010101}, sum);
      }
      whole += sum;
    } else {
      Widened<T> sum = 0;
      for (const T value : values) sum += value;
      whole += static_cast<__int128_t>(sum);
    }
  }

  __device__ void flush(const Destination& to) {
    if constexpr (std::is_integral_v<T>) block().add_whole(whole);
    block().flush(&to.totals->sum);
  }
};

/// The lowest and highest order_key() of some values.
template <class T>
struct KeyRange {
  using Key = OrderKey<T>;
  Key lowest = most_of<Key>;
  Key highest = least_of<Key>;

  KeyRange() = default;
  template <unsigned Count>
  __device__ explicit KeyRange(const T (&values)[Count]) {
    if constexpr (sizeof(T) <= 2 && sizeof values % 8 == 0) {
      unsigned words[sizeof values / 4];
      memcpy(words, values, sizeof values);
      add_words(words);
    } else {
      for (const T value : values) {
        lowest = min(lowest, order_key(value));
        highest = max(highest, order_key(value));
      }
    }
  }

  [[nodiscard]] __device__ Extremes found() const { return Extremes::of_keys(lowest, highest); }

 private:
  /// order_key() of every element in a word.
  __device__ static unsigned keys_of(unsigned word) {
    if constexpr (std::is_unsigned_v<T>) return word ^ (sizeof(T) == 1 ? 0x80808080 : 0x80008000);
    if constexpr (std::is_integral_v<T>) return word;
    return word ^ (word >> 15 & 0x00010001) * 0x7fff;
  }

  /// Unpacking narrow elements would take longer than reading them, so they are compared as pairs
  /// of 16 bits. A byte is compared as the top half of one; what lies below it only breaks ties.
  template <unsigned Count>
  __device__ void add_words(const unsigned (&words)[Count]) {
    unsigned low = 0x7fff7fff;
    unsigned high = 0x80008000;
    const auto take = [&](unsigned first, unsigned second) {
      low = __vimin3_s16x2(low, first, second);
      high = __vimax3_s16x2(high, first, second);
    };
    for (unsigned i = 0; i < Count; i += 2) {
      take(keys_of(words[i]), keys_of(words[i + 1]));
      if (sizeof(T) == 1) take(keys_of(words[i]) << 8, keys_of(words[i + 1]) << 8);
    }
    constexpr unsigned below = 32 - 8 * sizeof(T);
    lowest = min(lowest, min(static_cast<int>(low), static_cast<int>(low << 16)) >> below);
    highest = max(highest, max(static_cast<int>(high), static_cast<int>(high << 16)) >> below);
  }
};

template <class T>
struct ThreadTotal<Extremes, T> {
  using Key = OrderKey<T>;
  KeyRange<T> keys;

  template <unsigned Count>
  __device__ void add(const T (&values)[Count], std::size_t /*index*/) {
    const KeyRange<T> more(values);
    keys.lowest = min(keys.lowest, more.lowest);
    keys.highest = max(keys.highest, more.highest);
  }

  __device__ void flush(const Destination& to) {
    keys.lowest = block_reduce(keys.lowest, [](Key a, Key b) { return min(a, b); });
    keys.highest = block_reduce(keys.highest, [](Key a, Key b) { return max(a, b); });
    if (threadIdx.x != 0) return;
    Extremes& total = to.totals->extremes;
    atomicMax(reinterpret_cast<unsigned long long*>(&total.depth), keys.found().depth);
    atomicMax(reinterpret_cast<unsigned long long*>(&total.height), keys.found().height);
  }
};

/// Only the first index of the best values is noted, which is far cheaper than one beside every
/// element. A second launch reads them again.
template <class T>
struct ThreadTotal<Places, T> {
  Places places;

  template <unsigned Count>
  __device__ void add(const T (&values)[Count], std::size_t index) {
    places.merge(Places::at(index, KeyRange<T>(values).found().template ranks<T>()));
  }

  __device__ void flush(const Destination& to) {
    places = merged_over_block(places);
    if (threadIdx.x != 0 || to.places_of_block == nullptr) return;
    if (thread_in_grid() < to.n) to.places_of_block[blockIdx.x] = places;
  }
};

}  // namespace cudakit::kernels
