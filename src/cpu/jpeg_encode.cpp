// From samples to a scan's bits. The transform also notes which coefficients are not zero, so the
// Huffman loop visits only those.
#include <bit>
#include <cstring>

#include "cpu/dispatch.hpp"
#include "cpu/jpeg_blocks.hpp"
#include "cpu/jpeg_codec.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/jpeg_encode.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/jpeg_words-inl.hpp"

#if CUDAKIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {
namespace {

using jpeg::block_samples;
using jpeg::block_side;
namespace dct = jpeg::dct;

/// As dct::forward_line(), down each column. The first pass gains the extra bits, and the second
/// loses them.
template <bool IsFirst>
HWY_INLINE void forward_columns(BlockRows& v) {
  constexpr int bits = dct::constant_bits + (IsFirst ? -dct::extra_bits : dct::extra_bits);
  const auto rounded = [](Sums sums)
                           HWY_ATTR { return (sums + (1 << (bits - 1))).without<bits>(); };
  const auto scaled = [](Words sum) HWY_ATTR {
    return IsFirst ? hn::ShiftLeft<dct::extra_bits>(sum)
                   : hn::ShiftRight<dct::extra_bits>(
                         hn::Add(sum, words_of(1 << (dct::extra_bits - 1))));
  };
  Words sums[4];
  Words differences[4];
  for (unsigned k = 0; k < 4; ++k) {
    sums[k] = hn::Add(v[k], v[7 - k]);
    differences[k] = hn::Sub(v[k], v[7 - k]);
  }
  const Words outer = hn::Add(sums[0], sums[3]);
  const Words inner = hn::Add(sums[1], sums[2]);
  v[0] = scaled(hn::Add(outer, inner));
  v[4] = scaled(hn::Sub(outer, inner));
  const Pairs even(hn::Sub(sums[0], sums[3]), hn::Sub(sums[1], sums[2]));
  v[2] = rounded(mix_even<0>(even));
  v[6] = rounded(mix_even<1>(even));
  const Pairs ab(differences[0], differences[1]);
  const Pairs cd(differences[2], differences[3]);
  v[1] = rounded(mix_odd<0>(ab, cd));
  v[3] = rounded(mix_odd<1>(ab, cd));
  v[5] = rounded(mix_odd<2>(ab, cd));
  v[7] = rounded(mix_odd<3>(ab, cd));
}

/// Division by eight times a step, as two multiplications. It is exact below 2^15.
struct Quantiser {
  alignas(16) std::uint16_t halves[block_samples];
  alignas(16) std::uint16_t reciprocals[block_samples];
  alignas(16) std::uint16_t scales[block_samples];

  void set(const std::array<std::uint16_t, block_samples>& steps) {
    for (unsigned k = 0; k < block_samples; ++k) {
      const unsigned divisor = 8U * steps[k];
      const auto bits = static_cast<unsigned>(std::bit_width(divisor - 1));
      halves[k] = static_cast<std::uint16_t>(divisor / 2);
      reciprocals[k] = static_cast<std::uint16_t>((1U << (15 + bits)) / divisor + 1);
      scales[k] = static_cast<std::uint16_t>(1U << (17 - bits));
    }
  }

  /// To the nearest, and halves away from zero.
  [[nodiscard]] HWY_INLINE Words of_row(unsigned y, Words row) const {
    const UnsignedTag tag;
    const unsigned at = y * block_side;
    const auto sum = hn::Add(hn::BitCast(tag, hn::Abs(row)), hn::LoadDup128(tag, halves + at));
    const auto steps = hn::MulHigh(hn::MulHigh(sum, hn::LoadDup128(tag, reciprocals + at)),
                                   hn::LoadDup128(tag, scales + at));
    const Words sign = hn::BroadcastSignBit(row);
    return hn::Sub(hn::Xor(hn::BitCast(WordTag(), steps), sign), sign);
  }
};

/// Each coefficient's bit in a mask that is in zigzag order, for each 16-bit quarter of the mask.
alignas(16) constexpr auto zigzag_bits = [] {
  std::array<std::array<std::int16_t, block_samples>, 4> all{};
  for (unsigned k = 1; k < block_samples; ++k)
    all[k / 16][jpeg::unzigzag(k)] = static_cast<std::int16_t>(1 << k % 16);
  return all;
}();

template <class T>
HWY_INLINE Words merge_halves(Words a, Words b) {
  const hn::Repartition<T, WordTag> tag;
  return hn::BitCast(WordTag(),
                     hn::Or(hn::InterleaveLower(tag, hn::BitCast(tag, a), hn::BitCast(tag, b)),
                            hn::InterleaveUpper(tag, hn::BitCast(tag, a), hn::BitCast(tag, b))));
}

struct TransformedRun : UnitRun {
  using UnitRun::UnitRun;

  /// For each block, twice: which of its AC coefficients are not zero.
  alignas(64) std::uint64_t masks[2 * units * jpeg::most_slots];
};

HWY_NOINLINE void transform_blocks(const std::uint8_t* const* samples, const Quantiser& quantiser,
                                   TransformedRun& run, unsigned first, unsigned count) {
  const WordTag tag;
  for (unsigned block = 0; block < count; block += vector_blocks) {
    BlockRows rows;
    for (unsigned y = 0; y < block_side; ++y)
      rows[y] = hn::Sub(load_samples(samples[y] + block * block_side), words_of(128));
    transpose(rows);
    forward_columns<true>(rows);
    transpose(rows);
    forward_columns<false>(rows);
    std::int16_t* const coefficients = run.block(first + block);
    Words quarters[4] = {words_of(0), words_of(0), words_of(0), words_of(0)};
    for (unsigned y = 0; y < block_side; ++y) {
      const Words row = quantiser.of_row(y, rows[y]);
      hn::Store(row, tag, coefficients + y * UnitRun::pitch);
      const Words is_zero = hn::VecFromMask(tag, hn::Eq(row, words_of(0)));
      for (unsigned k = 0; k < 4; ++k)
        quarters[k] = hn::Or(
            quarters[k], hn::AndNot(is_zero, hn::LoadDup128(tag, &zigzag_bits[k][y * block_side])));
    }
    const Words halves =
        merge_halves<std::int32_t>(merge_halves<std::int16_t>(quarters[0], quarters[1]),
                                   merge_halves<std::int16_t>(quarters[2], quarters[3]));
    const hn::Repartition<std::uint64_t, WordTag> mask_tag;
    hn::Store(hn::BitCast(mask_tag, merge_halves<std::int64_t>(halves, halves)), mask_tag,
              run.masks + 2 * (first + block));
  }
}

/// Takes entries of SymbolCodes. It holds two of them between flushes.
struct BitWriter {
  std::uint8_t* next = nullptr;
  std::uint64_t bits = 0;
  unsigned count = 0;  ///< Only its low six bits mean anything, so an entry is added whole.

  HWY_INLINE void put(unsigned entry) {
    bits = bits << entry % 64 | entry / 64;
    count += entry;
  }
  HWY_INLINE void flush() {
    const std::uint64_t word = __builtin_bswap64(bits << -count % 64);
    std::memcpy(next, &word, sizeof word);
    next += count % 64 / 8;
    count %= 8;
  }

  HWY_INLINE void put_ac(const std::int16_t* block, std::uint64_t mask, const SymbolCodes& codes) {
    std::size_t after_last = 1;
    const auto put_next = [&]() HWY_ATTR {
      const auto place = static_cast<std::size_t>(std::countr_zero(mask));
      std::size_t zeros = place - after_last;
      for (; zeros >= 16; zeros -= 16) [[unlikely]] {
        put(codes.sixteen_zeros);
        flush();
      }
      put(codes.ac[SymbolCodes::largest_value + std::ptrdiff_t{block[UnitRun::places[place]]}]
                  [zeros]);
      after_last = place + 1;
      mask &= mask - 1;
    };
    while (mask != 0) {
      put_next();
      flush();
      if (mask == 0) break;
      put_next();
    }
    if (after_last < block_samples) put(codes.end_of_block);
    flush();
  }
};

/// Adds `count` units to the row, the first of which is `first` in the image.
HWY_NOINLINE void code_units(const JpegCoding& coding, TransformedRun& run, unsigned first,
                             unsigned count, CodedRow& row) {
  constexpr std::size_t longest_block = block_samples * 27 / 8;
  std::uint8_t bytes[UnitRun::units * jpeg::most_slots * longest_block];
  const jpeg::Frame& frame = coding.frame;
  const unsigned unit_row = first / frame.units_across;
  const unsigned column = first % frame.units_across;
  BitWriter writer{bytes, 0, static_cast<unsigned>(row.end % 8)};
  if (writer.count > 0)
    writer.bits = static_cast<std::uint8_t>(row.bits.back()) >> (8 - writer.count);
  row.bits.resize(row.end / 8);
  const auto position = [&] {
    return 8 * (row.bits.size() + static_cast<std::size_t>(writer.next - bytes)) + writer.count;
  };

  unsigned next_restart =
      static_cast<unsigned>(divide_up(std::max(first, 1U), coding.interval)) * coding.interval;
  for (unsigned unit = 0; unit < count; ++unit) {
    if (first + unit == next_restart) {
      row.gaps.push_back({position(), CodedRow::Gap::restart, 0});
      row.last_dc = {};
      next_restart += coding.interval;
    }
    for (const UnitRun::Slot& slot : run.slots()) {
      const jpeg::Component& component = frame.components[slot.component];
      const SymbolCodes& codes = *coding.codes[slot.component];
      const unsigned number = slot.block_in(unit);
      const std::int16_t* const block = run.block(number);
      int& last_dc = row.last_dc[slot.component];
      // A block that only fills a unit has the DC of the one before, and nothing else.
      const bool is_inside = (column + unit) * slot.across + slot.x < component.columns() &&
                             unit_row * component.down + slot.y < component.rows();
      const int dc = is_inside ? block[0] : last_dc;
      if (column + unit + slot.x + slot.y == 0) [[unlikely]] {
        row.gaps.push_back({position(), slot.component, dc});
      } else {
        writer.put(codes.of_dc(dc - last_dc));
      }
      last_dc = dc;
      writer.put_ac(block, is_inside ? run.masks[2 * number] : 0, codes);
    }
  }
  row.end = position();
  row.bits.append(reinterpret_cast<const char*>(bytes), divide_up(row.end, 8) - row.bits.size());
}

}  // namespace

CodedRow code_unit_row(const JpegCoding& coding, const JpegPlanes& planes, unsigned unit_row) {
  const jpeg::Frame& frame = coding.frame;
  Quantiser quantisers[jpeg::most_components];
  for (unsigned c = 0; c < frame.component_count; ++c) quantisers[c].set(coding.steps[c]);
  TransformedRun run(frame);
  CodedRow row;
  for (unsigned x = 0; x < frame.units_across; x += UnitRun::units) {
    const unsigned count = std::min(UnitRun::units, frame.units_across - x);
    for (const UnitRun::Slot& slot : run.slots()) {
      if (slot.x > 0) continue;
      const jpeg::Component& component = frame.components[slot.component];
      const unsigned top = (unit_row * component.down + slot.y) * block_side;
      const std::uint8_t* samples[block_side];
      // Below the image, its last row repeats.
      for (unsigned y = 0; y < block_side; ++y)
        samples[y] = planes.row(slot.component, std::min(top + y, component.height - 1)) +
                     x * slot.across * block_side;
      transform_blocks(samples, quantisers[slot.component], run, slot.first_block,
                       count * slot.across);
    }
    code_units(coding, run, unit_row * frame.units_across + x, count, row);
  }
  row.bits.append(sizeof(std::uint64_t), '\0');
  return row;
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace cudakit::cpu {

CodedRow code_unit_row(const JpegCoding& coding, const JpegPlanes& planes, unsigned unit_row) {
  return CUDAKIT_DISPATCH_VECTORS(code_unit_row)(coding, planes, unit_row);
}

}  // namespace cudakit::cpu
#endif
