// JPEG's fixed-point arithmetic on vectors of 16-bit words, with sums of products in 32 bits.
#if defined(CUDAKIT_JPEG_WORDS_INL) == defined(HWY_TARGET_TOGGLE)  // Once for each target.
#ifdef CUDAKIT_JPEG_WORDS_INL
#undef CUDAKIT_JPEG_WORDS_INL
#else
#define CUDAKIT_JPEG_WORDS_INL
#endif

#include <hwy/highway.h>

#include "codec/jpeg/dct.hpp"
#include "cpu/dispatch.hpp"

#if CUDAKIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using WordTag = hn::ScalableTag<std::int16_t>;
using UnsignedTag = hn::RebindToUnsigned<WordTag>;
using SumTag = hn::RepartitionToWide<WordTag>;
using Words = hn::Vec<WordTag>;
constexpr unsigned word_lanes = hn::MaxLanes(WordTag());

HWY_INLINE Words words_of(int value) {
  return hn::Set(WordTag(), static_cast<std::int16_t>(value));
}

HWY_INLINE Words load_samples(const std::uint8_t* from) {
  return hn::PromoteTo(WordTag(), hn::LoadU(hn::Rebind<std::uint8_t, WordTag>(), from));
}

/// It saturates.
HWY_INLINE void store_samples(Words samples, std::uint8_t* to) {
  const hn::Rebind<std::uint8_t, WordTag> tag;
  hn::StoreU(hn::DemoteTo(tag, samples), tag, to);
}

/// A 32-bit value for each word.
struct Sums {
  hn::Vec<SumTag> low;
  hn::Vec<SumTag> high;

  HWY_INLINE Sums operator+(Sums other) const {
    return {hn::Add(low, other.low), hn::Add(high, other.high)};
  }
  HWY_INLINE Sums operator-(Sums other) const {
    return {hn::Sub(low, other.low), hn::Sub(high, other.high)};
  }
  HWY_INLINE Sums operator+(int value) const {
    return *this + Sums{hn::Set(SumTag(), value), hn::Set(SumTag(), value)};
  }

  /// Rounds down, and saturates.
  template <int Bits>
  [[nodiscard]] HWY_INLINE Words without() const {
    return hn::ReorderDemote2To(WordTag(), hn::ShiftRight<Bits>(low), hn::ShiftRight<Bits>(high));
  }
};

/// Two vectors, interleaved, so that one instruction multiplies both and adds.
class Pairs {
 public:
  HWY_INLINE Pairs(Words a, Words b)
      : low_(hn::InterleaveLower(WordTag(), a, b)), high_(hn::InterleaveUpper(WordTag(), a, b)) {}

  [[nodiscard]] HWY_INLINE Sums times(int for_a, int for_b) const {
    const Words weights =
        hn::BitCast(WordTag(), hn::Set(SumTag(), for_b * 65536 + (for_a & 0xffff)));
    return {products(low_, weights), products(high_, weights)};
  }

 private:
  HWY_INLINE static hn::Vec<SumTag> products(Words pairs, Words weights) {
    auto rest = hn::Zero(SumTag());
    const auto first =
        hn::ReorderWidenMulAccumulate(SumTag(), pairs, weights, hn::Zero(SumTag()), rest);
    return hn::RearrangeToOddPlusEven(first, rest);
  }

  Words low_;
  Words high_;
};

/// The rows of as many blocks as a vector has 128-bit lanes.
using BlockRows = Words[jpeg::block_side];
constexpr unsigned vector_blocks = word_lanes / jpeg::block_side;

/// Interleaves each row with the one `Step` further on, by elements of type T.
template <class T, unsigned Step>
HWY_INLINE void interleave_rows(BlockRows& rows) {
  const hn::Repartition<T, WordTag> tag;
  BlockRows mixed;
  for (unsigned k = 0; k < jpeg::block_side / 2; ++k) {
    const unsigned first = k / Step * 2 * Step + k % Step;
    const auto a = hn::BitCast(tag, rows[first]);
    const auto b = hn::BitCast(tag, rows[first + Step]);
    mixed[2 * k] = hn::BitCast(WordTag(), hn::InterleaveLower(tag, a, b));
    mixed[2 * k + 1] = hn::BitCast(WordTag(), hn::InterleaveUpper(tag, a, b));
  }
  for (unsigned k = 0; k < jpeg::block_side; ++k) rows[k] = mixed[k];
}

HWY_INLINE void transpose(BlockRows& rows) {
  interleave_rows<std::int16_t, 1>(rows);
  interleave_rows<std::int32_t, 2>(rows);
  interleave_rows<std::int64_t, 4>(rows);
}

/// Row `K` of the matrix that dct::mix_even() applies. It is symmetric, so that is its column too.
template <unsigned K>
HWY_INLINE Sums mix_even(const Pairs& ab) {
  constexpr jpeg::dct::Two row = jpeg::dct::mix_even(K == 0, K == 1);
  return ab.times(row.a, row.b);
}

/// The same for dct::mix_odd().
template <unsigned K>
HWY_INLINE Sums mix_odd(const Pairs& ab, const Pairs& cd) {
  constexpr jpeg::dct::Four row = jpeg::dct::mix_odd(K == 0, K == 1, K == 2, K == 3);
  return ab.times(row.a, row.b) + cd.times(row.c, row.d);
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif
