// The last rung of reduce: an exact sum, min and max, in one pass.
#include <cuda/std/limits>

#include "core/backend.hpp"
#include "ladder/block_accumulator.cuh"
#include "ladder/entries.cuh"
#include "ladder/packs.cuh"

namespace cudakit::kernels {
namespace {

template <class T>
struct ThreadExtremes {
  using Key = OrderKey<T>;
  Key lowest = cuda::std::numeric_limits<Key>::max();
  Key highest = cuda::std::numeric_limits<Key>::min();

  template <unsigned Count>
  __device__ void add(const T (&values)[Count]) {
    for (const T value : values) {
      lowest = min(lowest, order_key(value));
      highest = max(highest, order_key(value));
    }
  }

  /// The whole block must call.
  __device__ void flush(Extremes* total) {
    lowest = block_reduce(lowest, [](Key left, Key right) { return min(left, right); });
    highest = block_reduce(highest, [](Key left, Key right) { return max(left, right); });
    if (threadIdx.x != 0) return;
    const Extremes found = Extremes::of_keys(lowest, highest);
    atomicMax(reinterpret_cast<unsigned long long*>(&total->depth), found.depth);
    atomicMax(reinterpret_cast<unsigned long long*>(&total->height), found.height);
  }
};

// Rung 4: 16-byte loads, several in flight, make it as fast as memory. That leaves the arithmetic
// units idle, so they are spent on never rounding: the result is the same for every launch.
template <class T, bool WantsSum, bool WantsExtremes>
__global__ void __launch_bounds__(largest_block) exact(const T* in, std::size_t n, Totals* totals) {
  __shared__ BlockAccumulator sum;
  ThreadExtremes<T> extremes;
  if constexpr (WantsSum) sum.clear();
  const auto take = [&](const auto& values) {
    if constexpr (WantsSum) sum.add(values);
    if constexpr (WantsExtremes) extremes.add(values);
  };

  const PackedRange<T> range(n, in);
  range.template for_each_turn<reduce_depth>([&](std::size_t first) {
    if (first - threadIdx.x + reduce_depth * blockDim.x <= range.count()) {
      T values[reduce_depth * Pack<T>::size];
      for (unsigned k = 0; k < reduce_depth; ++k) {
        const Pack<T> pack = load(range.packs(in) + first + k * blockDim.x);
        for (unsigned i = 0; i < Pack<T>::size; ++i) values[k * Pack<T>::size + i] = pack.items[i];
      }
      take(values);
      __syncwarp();  // Or lanes that took a slow path would run apart for good, at half speed.
    } else {
      for (std::size_t pack = first; pack < range.count(); pack += blockDim.x) {
        take(load(range.packs(in) + pack).items);
      }
    }
  });
  range.for_each_loose([&](std::size_t i) {
    const T single[] = {in[i]};
    take(single);
  });

  if constexpr (WantsSum) sum.flush(&totals->sum);
  if constexpr (WantsExtremes) extremes.flush(&totals->extremes);
}

}  // namespace

const void* reduce_exact(const Variant& variant) {
  return with_type(variant.dtype, [&]<class T>(T) {
    if (!variant.wants_extremes) return entry(exact<T, true, false>);
    return variant.wants_sum ? entry(exact<T, true, true>) : entry(exact<T, false, true>);
  });
}

}  // namespace cudakit::kernels
