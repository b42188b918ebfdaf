// How the reductions read an array.
#pragma once

#include "block/packs.cuh"
#include "gpu/tuning.hpp"

namespace cudakit::kernels {

/// Calls take(values, index of the first) on this thread's share, a turn of several packs at once.
/// The indices only grow.
template <class T, class Take>
__device__ void read_in_turns(const T* in, std::size_t n, Take take) {
  const PackedRange<T> range(n, in);
  const auto take_singly = [&](std::size_t first, std::size_t end) {
#pragma unroll 1
    for (std::size_t i = first + thread_in_grid(); i < end; i += threads_in_grid()) {
      const T single[] = {in[i]};
      take(single, i);
    }
  };
  take_singly(0, range.head());
  range.template for_each_turn<tuning::reduce_loads>([&](std::size_t first) {
    if (first - threadIdx.x + tuning::reduce_loads * blockDim.x <= range.count()) {
      T values[tuning::reduce_loads * Pack<T>::size];
      for (unsigned k = 0; k < tuning::reduce_loads; ++k) {
        const Pack<T> pack = load(range.packs(in) + first + k * blockDim.x);
        memcpy(values + k * Pack<T>::size, &pack, sizeof pack);
      }
      take(values, range.start_of(first));
      __syncwarp();  // Or lanes that took a slow path would run apart for good, at half speed.
    } else {
#pragma unroll 1
      for (std::size_t pack = first; pack < range.count(); pack += blockDim.x) {
        take(load(range.packs(in) + pack).items, range.start_of(pack));
      }
    }
  });
  take_singly(range.start_of(range.count()), n);
}

}  // namespace cudakit::kernels
