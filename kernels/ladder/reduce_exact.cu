// The last rung of reduce: an exact sum, min, max and their places, in one pass.
#include "ladder/entries.cuh"
#include "ladder/packs.cuh"
#include "ladder/thread_totals.cuh"

namespace cudakit::kernels {
namespace {

/// Calls take(values, index of the first) on this thread's share, a turn of several packs at once.
template <class T, class Take>
__device__ void read_in_turns(const T* in, std::size_t n, Take take) {
  const PackedRange<T> range(n, in);
  range.template for_each_turn<reduce_depth>([&](std::size_t first) {
    if (first - threadIdx.x + reduce_depth * blockDim.x <= range.count()) {
      T values[reduce_depth * Pack<T>::size];
      for (unsigned k = 0; k < reduce_depth; ++k) {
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
  range.for_each_loose([&](std::size_t i) {
    const T single[] = {in[i]};
    take(single, i);
  });
}

// Rung 4: 16-byte loads, several in flight, make it as fast as memory. That leaves the arithmetic
// units idle, so they are spent on never rounding: the result is the same for every launch.
template <class T, bool WantsSum, bool WantsExtremes, bool WantsPlaces>
__global__ void __launch_bounds__(largest_block)
    exact(const T* in, std::size_t n, Totals* totals, Places* places_of_block) {
  __shared__ BlockAccumulator accumulator;
  ThreadSum<T> sum;
  ThreadExtremes<T> extremes;
  Places places;
  if constexpr (WantsSum) accumulator.clear();

  read_in_turns(in, n, [&](const auto& values, [[maybe_unused]] std::size_t index) {
    if constexpr (WantsSum) sum.add(values, accumulator);
    if constexpr (WantsExtremes) {
      ThreadExtremes<T> of_turn;
      of_turn.add(values);
      extremes.merge(of_turn);
      // Only the turn is noted, which is far cheaper than an index beside every element.
      if (WantsPlaces) places.merge(Places::at(index, of_turn.found().template ranks<T>()));
    }
  });

  if constexpr (WantsSum) sum.flush(accumulator, &totals->sum);
  if constexpr (WantsExtremes) extremes.flush(&totals->extremes);
  if constexpr (WantsPlaces) {
    places = best_of_block(places);
    if (threadIdx.x == 0 && thread_in_grid() < n) places_of_block[blockIdx.x] = places;
  }
}

/// The first of this thread's share of a turn's elements that has the turn's rank.
template <class T>
__device__ Place pinpoint(const T* in, std::size_t n, Place turn, unsigned turn_elements,
                          std::uint64_t Extremes::* rank) {
  const auto count = static_cast<unsigned>(min(std::size_t{turn_elements}, n - turn.index()));
  unsigned first = count;
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) {
    if (ranks_of(in[turn.index() + i]).*rank == turn.rank) first = min(first, i);
  }
  return first < count ? Place::at(turn.index() + first, turn.rank) : Place{};
}

// No atomic is wide enough for a rank and an index together, so one block compares them all. It
// then reads the two winning turns again, each of which spans `turn_elements`.
template <class T>
__global__ void __launch_bounds__(largest_block)
    merge(const T* in, std::size_t n, unsigned turn_elements, const Places* places_of_block,
          std::size_t blocks, Totals* totals) {
  Places places;
#pragma unroll 4
  for (std::size_t i = threadIdx.x; i < blocks; i += blockDim.x) places.merge(places_of_block[i]);
  places = best_of_block(places);
  if (threadIdx.x == 0) totals->places = places;
  __syncthreads();
  const Places turns = totals->places;
  places = best_of_block({pinpoint(in, n, turns.lowest, turn_elements, &Extremes::depth),
                          pinpoint(in, n, turns.highest, turn_elements, &Extremes::height)});
  if (threadIdx.x == 0) totals->places = places;
}

}  // namespace

const void* reduce_exact(const Variant& variant) {
  const Wants wants = variant.wants;
  return with_type(variant.dtype, [&]<class T>(T) {
    if (wants.places) {
      return wants.sum ? entry(exact<T, true, true, true>) : entry(exact<T, false, true, true>);
    }
    if (!wants.extremes) return entry(exact<T, true, false, false>);
    return wants.sum ? entry(exact<T, true, true, false>) : entry(exact<T, false, true, false>);
  });
}

const void* merge_places(const Variant& variant) {
  return with_type(variant.dtype, []<class T>(T) { return entry(merge<T>); });
}

}  // namespace cudakit::kernels
