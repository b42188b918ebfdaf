// The last rung of reduce: any set of accumulators, in one pass.
#include "block/thread_totals.cuh"
#include "block/turns.cuh"
#include "launchers.cuh"

namespace cudakit::kernels {
namespace {

template <class T, class... ThreadTotals>
__device__ void accumulate(const T* in, const Destination& to, ThreadTotals... mine) {
  read_in_turns(in, to.n,
                [&](const auto& values, std::size_t index) { (mine.add(values, index), ...); });
  (mine.flush(to), ...);
}

// Rung 4: 16-byte loads, several in flight, make it as fast as memory. That leaves the arithmetic
// units idle, so they are spent on never rounding: the result is the same for every launch.
// Asking for only one block keeps the compiler from spilling registers to fit a second.
template <class T, class... Accumulators>
__global__ void __launch_bounds__(largest_block, 1)
    exact(const T* in, std::size_t n, Totals* totals, Places* places_of_block) {
  accumulate(in, {totals, places_of_block, n},
             ThreadTotalAmong<Accumulators, T, Accumulators...>()...);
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
  places = merged_over_block(places);
  if (threadIdx.x == 0) totals->places = places;
  __syncthreads();
  const Places turns = totals->places;
  places =
      merged_over_block(Places{pinpoint(in, n, turns.lowest, turn_elements, &Extremes::depth),
                               pinpoint(in, n, turns.highest, turn_elements, &Extremes::height)});
  if (threadIdx.x == 0) totals->places = places;
}

template <class T, class... Accumulators>
std::pair<AccumulatorSet, ExactKernel> instance() {
  return {keeping<Accumulators...>, ExactKernel::of(exact<T, Accumulators...>)};
}

template <class T, class... Accumulators>
auto instance_of_all(std::tuple<Accumulators Totals::*...> /*members*/) {
  return instance<T, Accumulators...>();
}

}  // namespace

ExactKernel exact_reduction(AccumulatorSet keeps, DType dtype) {
  return with_type(dtype, [&]<class T>(T) {
    // Not every set is worth compiling. The first that has enough is taken, and the last has all.
    for (const auto& [set, kernel] :
         {instance<T, ExactSum>(), instance<T, Extremes>(), instance<T, ExactSum, Extremes>(),
          instance<T, Extremes, Places>(), instance<T, ExactSum, Extremes, Places>(),
          instance<T, ExactSum, ExactSquares, Extremes, NonFinites>(),
          instance_of_all<T>(Totals::members())}) {
      if (set.covers(keeps)) return kernel;
    }
    return ExactKernel{};
  });
}

MergeKernel merge_places(DType dtype) {
  return with_type(dtype, []<class T>(T) { return MergeKernel::of(merge<T>); });
}

}  // namespace cudakit::kernels
