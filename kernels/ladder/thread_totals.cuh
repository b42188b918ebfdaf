// What one thread keeps in registers while it reads, and how a block hands that on. The whole block
// must call each flush().
#pragma once

#include "core/arithmetic.hpp"
#include "core/reduction.hpp"
#include "ladder/block_accumulator.cuh"
#include "ladder/threads.cuh"

namespace cudakit::kernels {

/// Floats go straight to the block's accumulator. Integers need it only at the end.
template <class T>
struct ThreadSum {
  __int128_t whole = 0;

  template <unsigned Count>
  __device__ void add(const T (&values)[Count], BlockAccumulator& block) {
    if constexpr (!std::is_integral_v<T>) {
      block.add(values);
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

  __device__ void flush(BlockAccumulator& block, ExactSum* total) {
    if constexpr (std::is_integral_v<T>) {
      block.add_whole(whole);
    }
    block.flush(total);
  }
};

template <class T>
struct ThreadExtremes {
  using Key = OrderKey<T>;
  Key lowest = most_of<Key>;
  Key highest = least_of<Key>;

  template <unsigned Count>
  __device__ void add(const T (&values)[Count]) {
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

  __device__ void merge(const ThreadExtremes& other) {
    lowest = min(lowest, other.lowest);
    highest = max(highest, other.highest);
  }

  [[nodiscard]] __device__ Extremes found() const { return Extremes::of_keys(lowest, highest); }

  __device__ void flush(Extremes* total) {
    lowest = block_reduce(lowest, [](Key left, Key right) { return min(left, right); });
    highest = block_reduce(highest, [](Key left, Key right) { return max(left, right); });
    if (threadIdx.x != 0) return;
    atomicMax(reinterpret_cast<unsigned long long*>(&total->depth), found().depth);
    atomicMax(reinterpret_cast<unsigned long long*>(&total->height), found().height);
  }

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

/// Called only at a kernel's end, so one copy serves them all.
inline __device__ __noinline__ Places best_of_block(Places places) {
  return block_reduce(places, [](Places left, const Places& right) {
    left.merge(right);
    return left;
  });
}

}  // namespace cudakit::kernels
