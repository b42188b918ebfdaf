#include <algorithm>

#include "cpu/dispatch.hpp"
#include "cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/brighten.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Sample>
std::uint64_t brighten_each(const Sample* in, Sample* out, std::size_t n, unsigned channels,
                            const ToneTable& tone) {
  const auto* table = static_cast<const Sample*>(tone.entries());
  const KeptRange kept = tone.kept();
  std::uint64_t clipped = 0;
  for (std::size_t i = 0; i < n; ++i) {
    const Sample sample = in[i];
    const bool alpha = is_alpha(i, channels);
    clipped += !alpha && kept.clips(sample) ? 1 : 0;
    out[i] = alpha ? sample : table[sample];
  }
  return clipped;
}

// Instruction sets differ in what a look-up gives for an index past the table, and Highway does not
// hide that. So look_up() is written for each, and any other takes a sample at a time.
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 || \
    !(HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3))

std::uint64_t brighten_bytes(const std::uint8_t* in, std::uint8_t* out, std::size_t n,
                             unsigned channels, const ToneTable& tone) {
  return brighten_each(in, out, n, channels, tone);
}

#else

using ByteTag = hn::ScalableTag<std::uint8_t>;
using ByteVector = hn::Vec<ByteTag>;

HWY_INLINE ByteVector look_up(const std::uint8_t* table, ByteVector samples) {
  const ByteTag tag;
#if HWY_TARGET == HWY_AVX3_DL
  // One instruction looks up 128 entries.
  const auto quarter = [&](std::size_t k) { return hn::LoadU(tag, table + 64 * k).raw; };
  const __m512i low = _mm512_permutex2var_epi8(quarter(0), samples.raw, quarter(1));
  const __m512i high = _mm512_permutex2var_epi8(quarter(2), samples.raw, quarter(3));
  return {_mm512_mask_blend_epi8(_mm512_movepi8_mask(samples.raw), low, high)};
#elif HWY_ARCH_ARM_A64
  // One instruction looks up 64 entries, and leaves the result alone where the index is past them.
  auto result = hn::Zero(tag).raw;
  for (std::size_t first = 0; first < 256; first += 64) {
    const auto index = hn::Sub(samples, hn::Set(tag, static_cast<std::uint8_t>(first)));
    result = vqtbx4q_u8(result, vld1q_u8_x4(table + first), index.raw);
  }
  return ByteVector(result);
#else
  // One instruction looks up 16 entries by the index's low bits, or gives 0 if its top bit is set.
  auto result = hn::Zero(tag);
  for (std::size_t row = 0; row < 16; ++row) {
    const auto column = hn::Xor(samples, hn::Set(tag, static_cast<std::uint8_t>(row << 4)));
    const auto index = hn::SaturatedAdd(column, hn::Set(tag, 0x70));
    result = hn::Or(result,
                    hn::TableLookupBytesOr0(hn::LoadU(tag, table + row * hn::Lanes(tag)), index));
  }
  return result;
#endif
}

std::uint64_t brighten_bytes(const std::uint8_t* in, std::uint8_t* out, std::size_t n,
                             unsigned channels, const ToneTable& tone) {
  const ByteTag tag;
  const std::size_t lanes = hn::Lanes(tag);
  const auto* table = static_cast<const std::uint8_t*>(tone.entries());
#if HWY_ARCH_X86 && HWY_TARGET != HWY_AVX3_DL
  HWY_ALIGN std::uint8_t repeated[16 * HWY_MAX_BYTES];  // Each row fills a vector.
  for (std::size_t i = 0; i < lanes; ++i) {
    std::copy_n(table + i * 16 / lanes * 16, 16, repeated + i * 16);
  }
  table = repeated;
#endif
  const KeptRange kept = tone.kept();
  const auto first = hn::Set(tag, static_cast<std::uint8_t>(kept.first));
  const auto last = hn::Set(tag, static_cast<std::uint8_t>(kept.end - 1));
  const auto alpha_index =
      hn::Set(tag, static_cast<std::uint8_t>(has_alpha(channels) ? channels - 1 : 0x80));
  const auto colour = hn::Ne(hn::And(hn::Iota(tag, 0), alpha_index), alpha_index);

  std::uint64_t clipped = 0;
  std::size_t i = 0;
  for (; i + lanes <= n; i += lanes) {
    const auto samples = hn::LoadU(tag, in + i);
    const auto outside = hn::Or(hn::Lt(samples, first), hn::Gt(samples, last));
    clipped += hn::CountTrue(tag, kept.first < kept.end ? hn::And(outside, colour) : colour);
    hn::StoreU(hn::IfThenElse(colour, look_up(table, samples), samples), tag, out + i);
  }
  return clipped + brighten_each(in + i, out + i, n - i, channels, tone);
}

#endif

std::uint64_t brighten(const void* in, void* out, std::size_t pixels, unsigned channels,
                       const ToneTable& table) {
  if (table.sample_bytes() == 1) {
    return brighten_bytes(static_cast<const std::uint8_t*>(in), static_cast<std::uint8_t*>(out),
                          pixels * channels, channels, table);
  }
  return brighten_each(static_cast<const std::uint16_t*>(in), static_cast<std::uint16_t*>(out),
                       pixels * channels, channels, table);
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudakit::cpu {

std::uint64_t brighten(const void* in, void* out, std::size_t pixels, unsigned channels,
                       const ToneTable& table) {
  return CUDAKIT_DISPATCH(brighten)(in, out, pixels, channels, table);
}

}  // namespace cudakit::cpu
#endif
