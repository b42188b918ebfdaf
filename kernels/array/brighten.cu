// The last rung of brighten-image.
#include "block/packs.cuh"
#include "block/tone_look_up.cuh"
#include "gpu/tuning.hpp"

namespace cudakit::kernels {
namespace {

using WordPack = Pack<unsigned>;

/// Counts the colour bytes that are at least `bound`, four in one instruction: |v - (b - 1)| -
/// |v - b| is 1 for v >= b and -1 below. `colour` has a 1 in each byte that is not alpha.
__device__ unsigned count_at_least(const WordPack& words, unsigned bound, unsigned colour) {
  const unsigned colour_bytes = WordPack::size * __popc(colour);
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
__device__ WordPack tone_pack(WordPack words, unsigned colour, ToneLookUp<std::uint8_t>& look_up) {
  look_up.clipped += WordPack::size * __popc(colour) -
                     count_at_least(words, look_up.kept.first, colour) +
                     count_at_least(words, look_up.kept.end, colour);
  const unsigned mask = colour * 0xff;
  for (unsigned& word : words.items) {
    unsigned toned = 0;
    for (unsigned k = 0; k < 4; ++k)
      toned += look_up.table[__byte_perm(word, 0, 0x4440 + k)] << 8 * k;
    word = (toned & mask) | (word & ~mask);
  }
  return words;
}

__device__ WordPack tone_pack(WordPack words, unsigned colour, ToneLookUp<std::uint16_t>& look_up) {
  for (unsigned& word : words.items) {
    const unsigned low = look_up(word & 0xffff, (colour & 1) == 0);
    const unsigned high = look_up(word >> 16, (colour & 0x100) == 0);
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
  const auto* from = reinterpret_cast<const WordPack*>(range.packs(in));
  auto* to = reinterpret_cast<WordPack*>(range.packs(out));
  WordPack packs[tuning::brighten_loads] = {};
  const auto fetch = [&](std::size_t first) {
    for (unsigned k = 0; k < tuning::brighten_loads; ++k) {
      const std::size_t pack = first + k * blockDim.x;
      if (pack < range.count()) packs[k] = load(from + pack);
    }
  };
  fetch(range.template first_turn<tuning::brighten_loads>());  // On their way while the table is
                                                               // copied.

  ToneLookUp<Sample> look_up(tone);
  if constexpr (sizeof(Sample) == 1) {
    __shared__ Sample table[256];
    for (unsigned i = threadIdx.x; i < 256; i += blockDim.x) table[i] = look_up.table[i];
    __syncthreads();
    look_up.table = table;
  }
  unsigned colour = 0;  // Byte k is 1 if sample k of every four is a colour.
  for (unsigned k = 0; k < 4; ++k) {
    if (!is_alpha(range.head() + k, shape.channels)) colour |= 1U << 8 * k;
  }

  range.template for_each_turn<tuning::brighten_loads>([&](std::size_t first) {
#pragma unroll
    for (unsigned k = 0; k < tuning::brighten_loads; ++k) {
      const std::size_t pack = first + k * blockDim.x;
      if (pack < range.count()) store(to + pack, tone_pack(packs[k], colour, look_up));
    }
    fetch(first + threads_in_grid() * tuning::brighten_loads);
  });
  range.for_each_unpacked(
      [&](std::size_t i) { out[i] = look_up(in[i], is_alpha(i, shape.channels)); });
  look_up.flush(tone.clipped);
}

}  // namespace

BrightenKernel vector_brighten(DType samples) {
  return with_sample(size_of(samples), []<class T>(T) { return BrightenKernel::of(vector<T>); });
}

}  // namespace cudakit::kernels
