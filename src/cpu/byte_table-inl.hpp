// Looking up a vector of bytes in a table of 256. Instruction sets differ in what a look-up gives
// for an index past the table, and Highway does not hide that, so it is written for each.
#if defined(CUDAKIT_BYTE_TABLE_INL) == defined(HWY_TARGET_TOGGLE)  // Once for each target.
#ifdef CUDAKIT_BYTE_TABLE_INL
#undef CUDAKIT_BYTE_TABLE_INL
#else
#define CUDAKIT_BYTE_TABLE_INL
#endif

#include <hwy/highway.h>

#include "core/tone.hpp"
#include "cpu/dispatch.hpp"

#if CUDAKIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using ByteTag = hn::ScalableTag<std::uint8_t>;
using ByteVector = hn::Vec<ByteTag>;

/// An 8-bit tone.
class ByteTable {
 public:
  explicit ByteTable(const ToneTable& tone)
      : first_kept_(hn::Set(ByteTag(), static_cast<std::uint8_t>(tone.kept().first))),
        further_kept_(
            hn::Set(ByteTag(), static_cast<std::uint8_t>(tone.kept().end - tone.kept().first - 1))),
        keeps_none_(hn::Set(ByteTag(), tone.kept().first < tone.kept().end ? 0 : 1)) {
    const auto* table = static_cast<const std::uint8_t*>(tone.entries());
    for (unsigned k = 0; k < sizeof entries_; ++k)
      entries_[k] = table[k] ^ (has_rows && k % 128 >= 16 ? table[k - 16] : 0);
  }

  [[nodiscard]] HWY_INLINE hn::Mask<ByteTag> keeps(ByteVector samples) const {
    return hn::Eq(
        hn::Or(hn::SaturatedSub(hn::Sub(samples, first_kept_), further_kept_), keeps_none_),
        hn::Zero(ByteTag()));
  }

  HWY_INLINE ByteVector operator()(ByteVector samples) const {
    const ByteTag tag;
#if HWY_TARGET == HWY_AVX3_DL
    // One instruction looks up 128 entries.
    const auto quarter = [&](std::size_t k) { return hn::Load(tag, entries_ + 64 * k).raw; };
    const __m512i low = _mm512_permutex2var_epi8(quarter(0), samples.raw, quarter(1));
    const __m512i high = _mm512_permutex2var_epi8(quarter(2), samples.raw, quarter(3));
    return {_mm512_mask_blend_epi8(_mm512_movepi8_mask(samples.raw), low, high)};
#elif HWY_ARCH_ARM_A64
    // One instruction looks up 64 entries, and leaves the result alone where the index is past
    // them.
    auto result = hn::Zero(tag).raw;
    for (std::size_t first = 0; first < 256; first += 64) {
      const auto index = hn::Sub(samples, hn::Set(tag, static_cast<std::uint8_t>(first)));
      result = vqtbx4q_u8(result, vld1q_u8_x4(entries_ + first), index.raw);
    }
    return ByteVector(result);
#else
    // One instruction looks up a row of 16 entries, and gives 0 for a negative index. So a sample
    // collects every row up to its own, and each row is stored as its difference from the last.
    ByteVector index = hn::And(samples, hn::Set(tag, 0x7f));
    ByteVector low = hn::Zero(tag);
    ByteVector high = hn::Zero(tag);
    for (std::size_t first = 0; first < 128; first += 16) {
      low = hn::Xor(low, hn::TableLookupBytesOr0(hn::LoadDup128(tag, entries_ + first), index));
      high = hn::Xor(high,
                     hn::TableLookupBytesOr0(hn::LoadDup128(tag, entries_ + 128 + first), index));
      index = hn::Sub(index, hn::Set(tag, 16));
    }
    return hn::IfThenElse(hn::TestBit(samples, hn::Set(tag, 0x80)), high, low);
#endif
  }

 private:
  static constexpr bool has_rows = HWY_ARCH_X86 && HWY_TARGET != HWY_AVX3_DL;

  ByteVector first_kept_;
  ByteVector further_kept_;
  ByteVector keeps_none_;
  HWY_ALIGN std::uint8_t entries_[256];
};

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif
