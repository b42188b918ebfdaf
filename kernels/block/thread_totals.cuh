// A thread's part of each accumulator. add() takes some values, the first of which has `index`, and
// keeps what it can in registers. flush() hands that on; the whole block must call it.
#pragma once

#include "block/exact_sums.cuh"
#include "block/key_range.cuh"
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

template <class T>
struct ThreadTotal<ExactSum, T> {
  using Block = BlockAccumulator<ExactSum>;
  FloatSum<Block> real;
  __int128_t whole = 0;

  __device__ ThreadTotal() { Block::clear(); }

  template <unsigned Count>
  __device__ void add(const T (&values)[Count], std::size_t /*index*/) {
    if constexpr (!std::is_integral_v<T>) {
      real.add(values);
    } else if constexpr (sizeof(T) == 1 && Count % 4 == 0) {
      // A dot product with ones adds four bytes in one instruction, with no unpacking.
      Widened<T> sum = 0;
      for (unsigned i = 0; i < Count; i += 4) {
        Widened<T> four;
        memcpy(&four, values + i, 4);
        sum = __dp4a(four, Widened<T>{0x01010101}, sum);
      }
      whole += sum;
    } else if constexpr (sizeof(T) == 8) {
      // Apart, the halves have room for their carries.
      std::uint64_t lows = 0;
      T highs = 0;
      for (const T value : values) {
        lows += static_cast<unsigned>(value);
        highs += value >> 32;
      }
      whole += static_cast<__int128_t>(highs) * 0x100000000 + lows;
    } else {
      Widened<T> sum = 0;
      for (const T value : values) sum += value;
      whole += static_cast<__int128_t>(sum);
    }
  }

  __device__ void flush(const Destination& to) {
    if constexpr (std::is_integral_v<T>) {
      for (const double part : IntegerParts(whole).parts) Block::add_by_call(part);
    } else {
      real.flush();
    }
    Block::flush(to.totals->sum.limbs, &to.totals->sum.non_finite);
  }
};

/// A sum of a few products of 32-bit numbers. C++ has no carry flag, and its 128-bit sum takes
/// twice the instructions.
struct ProductSum {
  unsigned words[3] = {};

  __device__ void add(unsigned a, unsigned b) {
    asm("mad.lo.cc.u32 %0, %3, %4, %0; madc.hi.cc.u32 %1, %3, %4, %1; addc.u32 %2, %2, 0;"
        : "+r"(words[0]), "+r"(words[1]), "+r"(words[2])
        : "r"(a), "r"(b));
  }
  [[nodiscard]] __device__ __uint128_t value() const {
    return (__uint128_t{words[2]} << 32 | words[1]) << 32 | words[0];
  }
};

/// It keeps the sum too, which every statistic of squares needs.
template <class T>
struct ThreadTotal<ExactSquares, T> {
  /// Only the squares of doubles reach beyond the middle window.
  static constexpr int first_limb = std::is_same_v<T, double> ? 0 : middle_window;
  using Block =
      BlockAccumulator<ExactSquares, square_limbs - 2 * first_limb, middle_window - first_limb>;
  ThreadTotal<ExactSum, T> sum;
  FloatSquares<Block, BlockAccumulator<ExactSum>> real;
  IntegerSquares whole;

  __device__ ThreadTotal() { Block::clear(); }

  template <unsigned Count>
  __device__ void add(const T (&values)[Count], std::size_t index) {
    if constexpr (std::is_integral_v<T>) {
      sum.add(values, index);
      add_integers(values);
    } else {
      real.add(values, sum.real);
    }
  }

  template <unsigned Count>
  __device__ void add_integers(const T (&values)[Count]) {
    if constexpr (sizeof(T) == 8) {
      // The three products of the halves are summed apart, so that no carry has far to go.
      ProductSum lows;
      ProductSum mixed;
      ProductSum highs;
      for (const T value : values) {
        const std::uint64_t magnitude = IntegerSquares::magnitude_of(value);
        const auto low = static_cast<unsigned>(magnitude);
        const auto high = static_cast<unsigned>(magnitude >> 32);
        lows.add(low, low);
        mixed.add(low, high);
        highs.add(high, high);
      }
      whole.add(lows.value() + (mixed.value() << 33));
      whole.add(highs.value() << 64);
      whole.high += highs.words[2];
    } else if constexpr (sizeof(T) == 1 && Count % 4 == 0) {
      Widened<T> squares = 0;
      for (unsigned i = 0; i < Count; i += 4) {
        Widened<T> four;
        memcpy(&four, values + i, 4);
        squares = __dp4a(four, four, squares);
      }
      whole.low += static_cast<unsigned>(squares);
    } else {
      std::conditional_t<sizeof(T) == 4, __uint128_t, std::uint64_t> squares = 0;
      for (const Widened<T> value : values) squares += static_cast<std::uint64_t>(value * value);
      whole.low += squares;
    }
  }

  __device__ void flush(const Destination& to) {
    sum.flush(to);
    if constexpr (std::is_integral_v<T>) {
      whole.for_each_part([](double part) { Block::add_by_call(part); });
    } else {
      real.flush();
    }
    Block::flush(to.totals->squares.limbs + first_limb);
  }
};

/// They are rare, so a thread keeps its finds in shared memory, and its registers for the others.
template <class T>
struct ThreadTotal<NonFinites, T> {
  __device__ static unsigned long long (&of_block())[3] {
    __shared__ unsigned long long nans_infs_earliness[3];
    return nans_infs_earliness;
  }

  __device__ ThreadTotal() {
    if (threadIdx.x == 0) of_block()[0] = of_block()[1] = of_block()[2] = 0;
    __syncthreads();
  }

  template <unsigned Count>
  __device__ void add(const T (&values)[Count], std::size_t index) {
    const KeyRange<T> keys(values);
    if (is_finite(from_order_key<T>(keys.lowest)) && is_finite(from_order_key<T>(keys.highest)))
      return;
    constexpr unsigned pack = 16 / sizeof(T);  // A turn's packs lie a block apart.
    unsigned nans = 0;
    unsigned all = 0;
    unsigned first = 0;
#pragma unroll
    for (unsigned i = Count; i-- > 0;) {
      nans += is_nan(values[i]) ? 1 : 0;
      all += is_finite(values[i]) ? 0 : 1;
      first = is_finite(values[i]) ? first : i;
    }
    merge(of_block(), nans, all - nans, ~(index + first / pack * pack * blockDim.x + first % pack));
  }

  __device__ void flush(const Destination& to) {
    __syncthreads();
    if (threadIdx.x != 0 || of_block()[2] == 0) return;
    merge(reinterpret_cast<unsigned long long*>(&to.totals->non_finites), of_block()[0],
          of_block()[1], of_block()[2]);
  }

  __device__ static void merge(unsigned long long* into, unsigned long long nans,
                               unsigned long long infs, unsigned long long earliness) {
    atomicAdd(into, nans);
    atomicAdd(into + 1, infs);
    atomicMax(into + 2, earliness);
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
  static constexpr std::size_t nowhere = ~std::size_t{0};
  KeyRange<T> best;
  std::size_t lowest_at = nowhere;
  std::size_t highest_at = nowhere;

  /// A thread meets its values in the order of their indices, so a tie changes nothing.
  template <unsigned Count>
  __device__ void add(const T (&values)[Count], std::size_t index) {
    const KeyRange<T> ranks = KeyRange<T>(values).ranks();
    const bool is_first = lowest_at == nowhere;
    if (is_first || ranks.lowest < best.lowest) lowest_at = index;
    if (is_first || ranks.highest > best.highest) highest_at = index;
    best.lowest = min(best.lowest, ranks.lowest);
    best.highest = max(best.highest, ranks.highest);
  }

  __device__ void flush(const Destination& to) {
    Extremes ranks = best.found();
    if (!std::is_integral_v<T> && best.lowest == least_of<OrderKey<T>>)
      ranks = Extremes::of_a_nan();
    Places places;
    if (lowest_at != nowhere)
      places = {Place::at(lowest_at, ranks.depth), Place::at(highest_at, ranks.height)};
    places = merged_over_block(places);
    if (threadIdx.x != 0 || to.places_of_block == nullptr) return;
    if (thread_in_grid() < to.n) to.places_of_block[blockIdx.x] = places;
  }
};

struct KeptElsewhere {
  template <class Values>
  __device__ void add(const Values& /*values*/, std::size_t /*index*/) {}
  __device__ void flush(const Destination& /*to*/) {}
};

/// For a kernel that keeps `All`. Where the squares are among them, they keep the sum.
template <class Accumulator, class T, class... All>
using ThreadTotalAmong = std::conditional_t<std::is_same_v<Accumulator, ExactSum> &&
                                                (std::is_same_v<All, ExactSquares> || ...),
                                            KeptElsewhere, ThreadTotal<Accumulator, T>>;

}  // namespace cudakit::kernels
