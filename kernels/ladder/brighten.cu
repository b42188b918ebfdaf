// brighten-image. The arithmetic is a table that the host has built, so a kernel only looks each
// colour sample up, passes alpha through, and counts the samples that clip.
#include "ladder/entries.cuh"
#include "ladder/packs.cuh"
#include "ladder/threads.cuh"

namespace cudakit::kernels {
namespace {

/// One thread's view of the adjustment.
template <class Sample>
struct Toner {
  const Sample* table;
  KeptRange kept;
  unsigned long long clipped = 0;

  __device__ explicit Toner(const DeviceTone& tone)
      : table(static_cast<const Sample*>(tone.table)), kept(tone.kept) {}

  __device__ Sample operator()(Sample sample, bool alpha) {
    if (alpha) return sample;
    clipped += kept.clips(sample) ? 1 : 0;
    return table[sample];
  }

  /// One atomic for the whole block, all of which must call.
  __device__ void flush(unsigned long long* total) const {
    const unsigned long long sum = block_sum(clipped);
    if (thread_in_block() == 0 && sum != 0) atomicAdd(total, sum);
  }
};

__device__ std::size_t sample_count(ImageShape shape) {
  return std::size_t{shape.width} * shape.height * shape.channels;
}

// Rung 1: a 2-D grid, one thread a pixel. Easy to picture, but every access is a single byte.
template <class Sample>
__global__ void __launch_bounds__(largest_block)
    pixel(const Sample* in, Sample* out, ImageShape shape, DeviceTone tone) {
  Toner<Sample> toner(tone);
  const std::size_t x = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::size_t y = std::size_t{blockIdx.y} * blockDim.y + threadIdx.y;
  if (x < shape.width && y < shape.height) {
    const std::size_t first = (y * shape.width + x) * shape.channels;
    for (unsigned channel = 0; channel < shape.channels; ++channel) {
      out[first + channel] = toner(in[first + channel], is_alpha(channel, shape.channels));
    }
  }
  toner.flush(tone.clipped);
}

// Rung 2: rows and pixels do not matter to a table, so treat the image as one long array, and move
// four samples (a uchar4) in each access.
template <class Sample>
__global__ void __launch_bounds__(largest_block)
    four_samples(const Sample* in, Sample* out, ImageShape shape, DeviceTone tone) {
  Toner<Sample> toner(tone);
  const PackedRange<Sample, 4 * sizeof(Sample)> range(sample_count(shape), in, out);
  for (std::size_t i = thread_in_grid(); i < range.count(); i += threads_in_grid()) {
    auto four = range.packs(in)[i];
    for (unsigned k = 0; k < 4; ++k) {
      four.items[k] = toner(four.items[k], is_alpha(range.head() + k, shape.channels));
    }
    range.packs(out)[i] = four;
  }
  range.for_each_loose([&](std::size_t i) { out[i] = toner(in[i], is_alpha(i, shape.channels)); });
  toner.flush(tone.clipped);
}

using Words = Pack<unsigned>;

/// Counts the colour bytes that are at least `bound`, four in one instruction: |v - (b - 1)| -
/// |v - b| is 1 for v >= b and -1 below. `colour` has a 1 in each byte that is not alpha.
__device__ unsigned count_at_least(const Words& words, unsigned bound, unsigned colour) {
  const unsigned colour_bytes = Words::size * __popc(colour);
  if (bound == 0) return colour_bytes;
  if (bound > 255) return 0;
  const unsigned bounds = bound * 0x01010101;
  unsigned balance = colour_bytes;
  for (const unsigned word : words.items) {
    balance += __vsadu4(word, bounds - colour) - __vsadu4(word, bounds);
  }
  return balance / 2;
}

/// Bytes stay four to a register: one at a time, arithmetic would be the limit, not memory.
__device__ Words tone_pack(Words words, unsigned colour, Toner<std::uint8_t>& toner) {
  toner.clipped += Words::size * __popc(colour) - count_at_least(words, toner.kept.first, colour) +
                   count_at_least(words, toner.kept.end, colour);
  const unsigned mask = colour * 0xff;
  for (unsigned& word : words.items) {
    unsigned toned = 0;
    for (unsigned k = 0; k < 4; ++k)
      toned += toner.table[__byte_perm(word, 0, 0x4440 + k)] << 8 * k;
    word = (toned & mask) | (word & ~mask);
  }
  return words;
}

__device__ Words tone_pack(Words words, unsigned colour, Toner<std::uint16_t>& toner) {
  for (unsigned& word : words.items) {
    const unsigned low = toner(word & 0xffff, (colour & 1) == 0);
    const unsigned high = toner(word >> 16, (colour & 0x100) == 0);
    word = high << 16 | low;
    colour = colour >> 16 | colour << 16;
  }
  return words;
}

// Rung 3: 16-byte accesses, several in flight, and the 8-bit table in shared memory, where 32
// scattered look-ups take two cycles at most. The 16-bit table is too large, and stays in cache.
template <class Sample>
__global__ void __launch_bounds__(largest_block)
    vector(const Sample* in, Sample* out, ImageShape shape, DeviceTone tone) {
  const PackedRange<Sample> range(sample_count(shape), in, out);
  const auto* from = reinterpret_cast<const Words*>(range.packs(in));
  auto* to = reinterpret_cast<Words*>(range.packs(out));
  Words packs[brighten_depth] = {};
  const auto fetch = [&](std::size_t first) {
    for (unsigned k = 0; k < brighten_depth; ++k) {
      const std::size_t pack = first + k * blockDim.x;
      if (pack < range.count()) packs[k] = load(from + pack);
    }
  };
  fetch(range.template first_turn<brighten_depth>());  // On their way while the table is copied.

  Toner<Sample> toner(tone);
  if constexpr (sizeof(Sample) == 1) {
    __shared__ Sample table[256];
    for (unsigned i = threadIdx.x; i < 256; i += blockDim.x) table[i] = toner.table[i];
    __syncthreads();
    toner.table = table;
  }
  unsigned colour = 0;  // Byte k is 1 if sample k of every four is a colour.
  for (unsigned k = 0; k < 4; ++k) {
    if (!is_alpha(range.head() + k, shape.channels)) colour |= 1U << 8 * k;
  }

  range.template for_each_turn<brighten_depth>([&](std::size_t first) {
#pragma unroll
    for (unsigned k = 0; k < brighten_depth; ++k) {
      const std::size_t pack = first + k * blockDim.x;
      if (pack < range.count()) store(to + pack, tone_pack(packs[k], colour, toner));
    }
    fetch(first + threads_in_grid() * brighten_depth);
  });
  range.for_each_loose([&](std::size_t i) { out[i] = toner(in[i], is_alpha(i, shape.channels)); });
  toner.flush(tone.clipped);
}

}  // namespace

const void* brighten_pixel(const Variant& variant) {
  return with_sample(variant.sample_bytes,
                     []<class Sample>(Sample) { return entry(pixel<Sample>); });
}

const void* brighten_uchar4(const Variant& variant) {
  return with_sample(variant.sample_bytes,
                     []<class Sample>(Sample) { return entry(four_samples<Sample>); });
}

const void* brighten_vector(const Variant& variant) {
  return with_sample(variant.sample_bytes,
                     []<class Sample>(Sample) { return entry(vector<Sample>); });
}

}  // namespace cudakit::kernels
