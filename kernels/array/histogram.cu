// The last rung of the histogram.
#include "block/counting.cuh"
#include "block/packs.cuh"
#include "gpu/tuning.hpp"

namespace cudakit::kernels {
namespace {

constexpr unsigned loads = tuning::histogram_loads;

/// A block's counters, in as much shared memory as the launch gave it.
extern __shared__ unsigned own[];

__device__ unsigned shared_bytes() {
  unsigned bytes = 0;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return bytes;
}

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

/// With alpha, a pack is whole pixels.
template <unsigned Channels, class Sample, class Add>
__device__ void count_pack(const Pack<unsigned>& pack, std::size_t number, unsigned scale,
                           Add add) {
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
  for (unsigned k = 0; k < Channels; ++k) colours[k] = (Channels == 3 ? (turn + k) % 3 : k) * scale;
  const auto count = [&](unsigned k, unsigned times) {
    if (!has_alpha(Channels) || (!is_alpha(k, Channels) && sample(k | (Channels - 1)) != 0))
      add(colours[k % Channels], sample(k), k, times);
  };
  // 16 bits have one copy of each counter, at which the lanes queue where an image is flat.
  bool is_flat = sizeof(Sample) == 2;
#pragma unroll
  for (unsigned k = Channels; k < samples; ++k) is_flat &= sample(k) == sample(k - Channels);
  if (is_flat) {
#pragma unroll
    for (unsigned k = 0; k < Channels; ++k) count(k, (samples - k + Channels - 1) / Channels);
  } else {
#pragma unroll
    for (unsigned k = 0; k < samples; ++k) count(k, 1);
  }
}

/// Calls visit(samples) for each pack, or lone sample, of this thread's share. samples(add) calls
/// add(colour times `scale`, value, place in the pack, how many times) for the samples that count.
template <class Sample, class Visit>
__device__ void for_each_group(const Sample* in, ImageShape shape, unsigned scale, Visit visit) {
  const PackedRange<Sample> range(sample_count(shape), in);
  with_channels(shape.channels, [&](auto channels) {
    for_each_pack(range, in, [&](const Pack<unsigned>& pack, std::size_t number) {
      visit([&](auto add) {
        count_pack<decltype(channels)::value, Sample>(pack, number, scale, add);
      });
    });
  });
  range.for_each_unpacked([&](std::size_t i) {
    const unsigned counter = counter_of(in, i, shape.channels);
    if (counter == not_counted) return;
    visit([&](auto add) { add((counter >> 8 * sizeof(Sample)) * scale, in[i], 0, 1); });
  });
}

// Rung 3: shared memory has 32 banks, and a warp's adds to different counters in one bank take
// turns. Here a counter's copies lie side by side, and each lane keeps to its own. With 32 copies
// no two lanes meet, and with 16 at most two do.
__global__ void __launch_bounds__(largest_block)
    in_copies(const std::uint8_t* in, ImageShape shape, unsigned long long* counts) {
  const unsigned counters = colour_channels(shape.channels) * 256;
  const unsigned copies = shared_bytes() / sizeof(unsigned) / counters;
  for (unsigned k = threadIdx.x; k < counters * copies; k += blockDim.x) own[k] = 0;
  __syncthreads();
  // In bytes, an address is one multiply-add.
  const unsigned stride = copies * sizeof(unsigned);
  char* const mine = reinterpret_cast<char*>(own + (threadIdx.x & (copies - 1)));
  for_each_group(in, shape, 256 * stride, [&](auto samples) {
    samples([&](unsigned colour, unsigned value, unsigned /*k*/, unsigned times) {
      atomicAdd(reinterpret_cast<unsigned*>(mine + colour + value * stride), times);
    });
  });
  __syncthreads();
  for (unsigned counter = threadIdx.x; counter < counters; counter += blockDim.x) {
    unsigned long long sum = 0;
    // Neighbours start at different copies, and so in different banks.
    for (unsigned k = 0; k < copies; ++k)
      sum += own[counter * copies + ((k + counter) & (copies - 1))];
    if (sum != 0) atomicAdd(&counts[counter], sum);
  }
}

/// A byte that passes 255 has lost 256 of its count, and has given 1 to the next byte of its word.
/// In a flat image that happens to a few counters all the time, so a block keeps a tally for the
/// first counter that comes to each slot, and mends the result once.
class Carries {
 public:
  __device__ void clear() {
    for (unsigned k = threadIdx.x; k < slots; k += blockDim.x) slots_[k] = {not_counted, 0};
  }

  /// `before` is 255 if the add passed it, and above that what it found in the rest of the word.
  __device__ __noinline__ void note(unsigned counter, unsigned before, unsigned long long* counts) {
    for (; before % 256 == 255; before >>= 8, ++counter) {
      Slot& slot = slots_[counter % slots];
      const unsigned owner = atomicCAS(&slot.counter, not_counted, counter);
      if (owner == not_counted || owner == counter) {
        atomicAdd(&slot.times, 1U);
      } else {
        mend(counter, 1, counts);
      }
    }
  }

  __device__ void flush(unsigned long long* counts) const {
    for (unsigned k = threadIdx.x; k < slots; k += blockDim.x) {
      if (slots_[k].times != 0) mend(slots_[k].counter, slots_[k].times, counts);
    }
  }

 private:
  static constexpr unsigned slots = 251;  // A prime parts the three colours of a grey.

  struct Slot {
    unsigned counter;
    unsigned times;
  };

  __device__ static void mend(unsigned counter, unsigned long long times,
                              unsigned long long* counts) {
    atomicAdd(&counts[counter], 256 * times);
    if (counter % 4 != 3) atomicAdd(&counts[counter + 1], 0 - times);
  }

  Slot slots_[slots];
};
static_assert(sizeof(Carries) <= tuning::histogram_carry_bytes);

/// Adds nothing outside the window. Returns what Carries::note() takes as `before`.
__device__ unsigned add_to_byte(unsigned place, unsigned window, unsigned times) {
  const unsigned shift = place % 4 * 8;
  // Adding 0 somewhere is quicker than a branch.
  unsigned* const word = &own[place < window ? place / 4 : threadIdx.x];
  const unsigned before = atomicAdd(word, (place < window ? times : 0U) << shift) >> shift;
  return times > 1 && before % 256 + times > 255 ? before | 255 : before;
}

// 16 bits have 65,536 counters for each colour, which fit shared memory only as bytes, four to a
// word. A GPU with too little even for that reads the image once for each window of them.
__global__ void __launch_bounds__(largest_block)
    in_bytes(const std::uint16_t* in, ImageShape shape, unsigned long long* counts) {
  __shared__ Carries carries;
  carries.clear();
  const unsigned counters = colour_channels(shape.channels) << 16;
  for (unsigned first = 0; first < counters; first += shared_bytes()) {
    const unsigned window = min(shared_bytes(), counters - first);
    for (unsigned k = threadIdx.x; k < window / 4; k += blockDim.x) own[k] = 0;
    __syncthreads();
    for_each_group(in, shape, 1 << 16, [&](auto samples) {
      unsigned before[Pack<std::uint16_t>::size] = {};
      samples([&](unsigned colour, unsigned value, unsigned k, unsigned times) {
        before[k] = add_to_byte(colour - first + value, window, times);
      });
      // One look for all of them lets the adds overlap.
      unsigned highest = 0;
      for (const unsigned bytes : before) highest = max(highest, bytes << 24);
      if (highest >> 24 != 255) return;
      samples([&](unsigned colour, unsigned value, unsigned k, unsigned /*times*/) {
        if (before[k] % 256 == 255 && colour - first + value < window)
          carries.note(colour + value, before[k], counts);
      });
    });
    __syncthreads();
    for (unsigned k = threadIdx.x; k < window; k += blockDim.x) {
      const unsigned long long count = (own[k / 4] >> k % 4 * 8) % 256;
      if (count != 0) atomicAdd(&counts[first + k], count);
    }
    __syncthreads();
  }
  carries.flush(counts);
}

}  // namespace

HistogramKernel histogram_in_copies(DType samples) {
  return size_of(samples) == 1 ? HistogramKernel::of(in_copies) : HistogramKernel::of(in_bytes);
}

}  // namespace cudakit::kernels
