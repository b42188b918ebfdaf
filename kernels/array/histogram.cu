// The last rung of the histogram.
#include "block/counting.cuh"
#include "block/packs.cuh"
#include "gpu/tuning.hpp"

namespace cudakit::kernels {
namespace {

constexpr unsigned copies = tuning::histogram_copies;
constexpr unsigned loads = tuning::histogram_loads;
constexpr unsigned byte_counters = 3 * 256;

/// Calls count(pack, its number) for this thread's share, with several loads in flight.
template <class Sample, class Count>
__device__ void for_each_pack(const PackedRange<Sample>& range, const Sample* in, Count count) {
  const auto* from = reinterpret_cast<const Pack<unsigned>*>(range.packs(in));
  Pack<unsigned> packs[loads] = {};
  const auto fetch = [&](unsigned k, std::size_t first) {
    if (first + k * blockDim.x < range.count()) packs[k] = load(from + first + k * blockDim.x);
  };
#pragma unroll
  for (unsigned k = 0; k < loads; ++k) fetch(k, range.template first_turn<loads>());
  range.template for_each_turn<loads>([&](std::size_t first) {
#pragma unroll
    for (unsigned k = 0; k < loads; ++k) {
      const Pack<unsigned> pack = packs[k];
      fetch(k, first + threads_in_grid() * loads);
      if (first + k * blockDim.x < range.count()) count(pack, first + k * blockDim.x);
    }
  });
}

/// Calls add(colour times `Scale`, value) for each sample that counts. With alpha, a pack is whole
/// pixels.
template <unsigned Channels, class Sample, unsigned Scale, class Add>
__device__ void for_each_counted(const Pack<unsigned>& pack, std::size_t number, Add add) {
  constexpr unsigned samples = Pack<Sample>::size;
  const auto sample = [&](unsigned k) {
    return sizeof(Sample) == 1 ? __byte_perm(pack.items[k / 4], 0, 0x4440 + k % 4)
                               : __byte_perm(pack.items[k / 2 % 4], 0, k % 2 ? 0x4432 : 0x4410);
  };
  unsigned colours[Channels];
  // 2^32 leaves 1 when divided by 3, so the halves can be added.
  const unsigned turn =
      (static_cast<unsigned>(number) % 3 + static_cast<unsigned>(number >> 32)) * samples;
#pragma unroll
  for (unsigned k = 0; k < Channels; ++k) colours[k] = (Channels == 3 ? (turn + k) % 3 : k) * Scale;
#pragma unroll
  for (unsigned k = 0; k < samples; ++k) {
    if (!has_alpha(Channels) || (!is_alpha(k, Channels) && sample(k | (Channels - 1)) != 0))
      add(colours[k % Channels], sample(k));
  }
}

// Rung 3: shared memory has 32 banks, and a warp's adds to different counters in one bank take
// turns. Here a counter's copies lie side by side, and each lane keeps to its own, so at most two
// meet.
__global__ void __launch_bounds__(largest_block)
    in_copies(const std::uint8_t* in, ImageShape shape, unsigned long long* counts) {
  __shared__ unsigned own[byte_counters * copies];
  for (unsigned k = threadIdx.x; k < byte_counters * copies; k += blockDim.x) own[k] = 0;
  __syncthreads();
  unsigned* const mine = own + threadIdx.x % copies;
  const PackedRange<std::uint8_t> range(sample_count(shape), in);
  with_channels(shape.channels, [&](auto channels) {
    for_each_pack(range, in, [&](const Pack<unsigned>& pack, std::size_t number) {
      for_each_counted<decltype(channels)::value, std::uint8_t, 256 * copies>(
          pack, number, [&](unsigned colour, unsigned value) {
            atomicAdd(&(mine + colour)[value * copies], 1U);
          });
    });
  });
  range.for_each_unpacked([&](std::size_t i) {
    const unsigned counter = counter_of(in, i, shape.channels);
    if (counter != not_counted) atomicAdd(mine + counter * copies, 1U);
  });
  __syncthreads();
  for (unsigned counter = threadIdx.x; counter < byte_counters; counter += blockDim.x) {
    unsigned long long sum = 0;
    // Neighbours start at different copies, and so in different banks.
    for (unsigned k = 0; k < copies; ++k) sum += own[counter * copies + (k + counter / 2) % copies];
    if (sum != 0) atomicAdd(&counts[counter], sum);
  }
}

// 16 bits need more counters than shared memory holds. In device memory threads seldom meet, except
// on a flat image; so each keeps count of a run of one value, and adds it when the run ends.
__global__ void __launch_bounds__(largest_block)
    in_runs(const std::uint16_t* in, ImageShape shape, unsigned long long* counts) {
  struct Run {
    unsigned value;
    unsigned long long length;
  };
  Run red{};
  Run green{};
  Run blue{};
  const auto extend = [&](Run& run, unsigned colour, unsigned value) {
    if (run.value != value && run.length != 0)
      atomicAdd(&counts[colour << 16 | run.value], run.length);
    run = {value, run.value == value ? run.length + 1 : 1};
  };
  const PackedRange<std::uint16_t> range(sample_count(shape), in);
  with_channels(shape.channels, [&](auto channels) {
    for_each_pack(range, in, [&](const Pack<unsigned>& pack, std::size_t number) {
      for_each_counted<decltype(channels)::value, std::uint16_t, 1>(
          pack, number, [&](unsigned colour, unsigned value) {
            if (colour == 0) extend(red, 0, value);
            if (colour == 1) extend(green, 1, value);
            if (colour == 2) extend(blue, 2, value);
          });
    });
  });
  extend(red, 0, not_counted);
  extend(green, 1, not_counted);
  extend(blue, 2, not_counted);
  range.for_each_unpacked([&](std::size_t i) {
    const unsigned counter = counter_of(in, i, shape.channels);
    if (counter != not_counted) atomicAdd(&counts[counter], 1ULL);
  });
}

}  // namespace

HistogramKernel histogram_in_copies(DType samples) {
  return size_of(samples) == 1 ? HistogramKernel::of(in_copies) : HistogramKernel::of(in_runs);
}

}  // namespace cudakit::kernels
