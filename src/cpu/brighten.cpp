#include "cpu/dispatch.hpp"
#include "cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/brighten.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/byte_table-inl.hpp"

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

std::uint64_t brighten_bytes(const std::uint8_t* in, std::uint8_t* out, std::size_t n,
                             unsigned channels, const ToneTable& tone) {
  std::uint64_t clipped = 0;
  std::size_t i = 0;
#if CUDAKIT_HAS_VECTORS
  const ByteTag tag;
  const ByteTable table(tone);
  const auto alpha_index =
      hn::Set(tag, static_cast<std::uint8_t>(has_alpha(channels) ? channels - 1 : 0x80));
  const auto colour = hn::Ne(hn::And(hn::Iota(tag, 0), alpha_index), alpha_index);
  for (; i + hn::Lanes(tag) <= n; i += hn::Lanes(tag)) {
    const auto samples = hn::LoadU(tag, in + i);
    clipped += hn::CountTrue(tag, hn::AndNot(table.keeps(samples), colour));
    hn::StoreU(hn::IfThenElse(colour, table(samples), samples), tag, out + i);
  }
#endif
  return clipped + brighten_each(in + i, out + i, n - i, channels, tone);
}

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
