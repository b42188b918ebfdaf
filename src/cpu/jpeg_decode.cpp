// From a scan's bits to samples. The Huffman loop is here too, though it has no vectors, because
// the wider levels bring it shifts that take half the time.
#include <cstring>

#include "cpu/dispatch.hpp"
#include "cpu/jpeg_blocks.hpp"
#include "cpu/jpeg_codec.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/jpeg_decode.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/jpeg_words-inl.hpp"

#if CUDAKIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {
namespace {

using jpeg::block_side;
using Symbol = HuffmanTable::Symbol;
namespace dct = jpeg::dct;

/// By a 1 and then a value's bits. A value that starts with 0 is negative, and has its bits
/// inverted.
constexpr auto values = [] {
  std::array<std::int16_t, 1 << 12> all{};
  for (int one = 2; one < 1 << 12; one *= 2) {
    for (int bits = 0; bits < one; ++bits)
      all[one + bits] = static_cast<std::int16_t>(2 * bits < one ? bits - one + 1 : bits);
  }
  return all;
}();

/// The next bits lie at the top of a register. A refill gives enough for two symbols and the index
/// of a third, so the look-up of that one does not wait for the next refill.
class BitReader {
 public:
  HWY_INLINE BitReader(const std::uint8_t* bytes, std::size_t position)
      : next_(bytes + position / 8) {
    refill();
    drop(position % 8);
  }

  /// Adds the block's DC difference to `dc`, and calls keep(place, value) for the rest. The end of
  /// the block counts as a zero past its last place. Returns the place that it reached.
  template <class Keep>
  HWY_INLINE unsigned read_block(const HuffmanTable* tables, unsigned& dc, const Keep& keep) {
    unsigned place = 0;
    dc += static_cast<unsigned>(read<true>(tables[0], place));
    while (place < jpeg::block_samples - 1) {
      int value = read<false>(tables[1], place);
      keep(place, value);
      if (place >= jpeg::block_samples - 1) break;
      value = read<true>(tables[1], place);
      keep(place, value);
    }
    return place;
  }

  [[nodiscard]] HWY_INLINE std::size_t position_in(const std::uint8_t* bytes) const {
    return 8 * static_cast<std::size_t>(next_ - bytes) - count_;
  }

 private:
  HWY_INLINE void refill() {
    std::uint64_t word = 0;
    std::memcpy(&word, next_, sizeof word);
    bits_ |= __builtin_bswap64(word) >> count_;
    next_ += (63 - count_) / 8;
    count_ |= 56;
  }
  HWY_INLINE void drop(unsigned count) {
    bits_ <<= count;
    count_ -= count;
  }

  template <bool Refills>
  HWY_INLINE int read(const HuffmanTable& table, unsigned& place) {
    const Symbol* symbol = &table.find(bits_);
    if (Refills) refill();
    if (symbol->bits == 0) [[unlikely]]
      symbol = &table.find_long(bits_);
    const int value =
        values[static_cast<std::uint16_t>((bits_ >> (64 - symbol->bits)) + symbol->offset)];
    place += symbol->advance;
    drop(symbol->bits);
    return value;
  }

  const std::uint8_t* next_;
  std::uint64_t bits_ = 0;
  unsigned count_ = 0;
};

/// Reads units `first` to `end` of the run, which lie in one restart interval.
HWY_NOINLINE bool read_units(const JpegScan& scan, ScanCursor& cursor, UnitRun& run, unsigned first,
                             unsigned end) {
  const std::size_t last_bit = 8 * scan.interval_ends[cursor.unit / scan.interval];
  BitReader reader(scan.bytes.data(), cursor.position);
  unsigned flaws = 0;
  for (unsigned unit = first; unit < end; ++unit) {
    for (const UnitRun::Slot& slot : run.slots()) {
      std::int16_t* const block = run.block(slot.block_in(unit));
      unsigned& dc = cursor.dc[slot.component];
      const unsigned reached =
          reader.read_block(&scan.tables[2 * slot.component], dc, [=](unsigned place, int value) {
            block[UnitRun::places[place]] = static_cast<std::int16_t>(value);
          });
      block[0] = static_cast<std::int16_t>(dc);
      flaws |= reached / HuffmanTable::invalid | (dc + 0x8000) >> 16;
    }
    if (reader.position_in(scan.bytes.data()) > last_bit) return false;
  }
  cursor.position = reader.position_in(scan.bytes.data());
  cursor.unit += end - first;
  return flaws == 0;
}

/// As dct::inverse_line(), down each column.
template <int Bits>
HWY_INLINE void inverse_columns(BlockRows& v) {
  constexpr int half = 1 << (Bits - 1);
  const Pairs outer(v[0], v[4]);
  const Pairs inner(v[2], v[6]);
  const Pairs ab(v[1], v[3]);
  const Pairs cd(v[5], v[7]);
  const auto finish = [&](unsigned k, Sums even, Sums odd) HWY_ATTR {
    v[k] = (even + odd).without<Bits>();
    v[7 - k] = (even - odd).without<Bits>();
  };
  const Sums sum = outer.times(dct::one, dct::one) + half;
  const Sums first = mix_even<0>(inner);
  finish(0, sum + first, mix_odd<0>(ab, cd));
  finish(3, sum - first, mix_odd<3>(ab, cd));
  const Sums difference = outer.times(dct::one, -dct::one) + half;
  const Sums second = mix_even<1>(inner);
  finish(1, difference + second, mix_odd<1>(ab, cd));
  finish(2, difference - second, mix_odd<2>(ab, cd));
}

/// Not zero where a magnitude needs more than `Bits`.
template <int Bits>
HWY_INLINE Words excess_over(const BlockRows& rows) {
  Words seen = words_of(0);
  for (const Words row : rows) seen = hn::Or(seen, hn::Abs(row));
  return hn::ShiftRight<Bits>(seen);
}

struct Dequantiser {
  alignas(16) std::int16_t steps[jpeg::block_samples];
  alignas(16) std::uint16_t limits[jpeg::block_samples];  ///< Of a coefficient's magnitude.
};

/// As inverse_dct(), with its ranges, for a row of blocks. It leaves their coefficients zero.
HWY_NOINLINE bool transform_blocks(UnitRun& run, unsigned first, unsigned count,
                                   const Dequantiser& by, std::uint8_t* samples,
                                   std::size_t pitch) {
  const WordTag tag;
  Words excess = words_of(0);
  for (unsigned block = 0; block < count; block += vector_blocks) {
    std::int16_t* const coefficients = run.block(first + block);
    BlockRows rows;
    for (unsigned y = 0; y < block_side; ++y) {
      const Words row = hn::Load(tag, coefficients + y * UnitRun::pitch);
      hn::Store(words_of(0), tag, coefficients + y * UnitRun::pitch);
      const auto over = hn::SaturatedSub(hn::BitCast(UnsignedTag(), hn::Abs(row)),
                                         hn::LoadDup128(UnsignedTag(), by.limits + y * block_side));
      excess = hn::Or(excess, hn::BitCast(tag, over));
      rows[y] = hn::Mul(row, hn::LoadDup128(tag, by.steps + y * block_side));
    }
    inverse_columns<dct::constant_bits - dct::extra_bits>(rows);
    excess = hn::Or(excess, excess_over<14>(rows));
    transpose(rows);
    inverse_columns<dct::constant_bits + dct::extra_bits + 3>(rows);
    excess = hn::Or(excess, excess_over<9>(rows));
    transpose(rows);
    for (unsigned y = 0; y < block_side; ++y)
      store_samples(hn::Add(rows[y], words_of(128)), samples + y * pitch + block * block_side);
  }
  return hn::AllTrue(tag, hn::Eq(excess, words_of(0)));
}

bool read_run(const JpegScan& scan, ScanCursor& cursor, UnitRun& run, unsigned count) {
  for (unsigned done = 0; done < count;) {
    const unsigned end = std::min(count, done + scan.interval - cursor.unit % scan.interval);
    if (!read_units(scan, cursor, run, done, end)) return false;
    done = end;
    if (cursor.unit % scan.interval != 0 || cursor.unit == scan.frame.units) continue;
    const std::size_t restart = scan.interval_ends[cursor.unit / scan.interval - 1];
    if (divide_up(cursor.position, 8) != restart) return false;
    cursor = {8 * restart, cursor.unit};
  }
  return true;
}

}  // namespace

void skim_units(const JpegScan& scan, ScanCursor& cursor, unsigned count, std::size_t end) {
  const jpeg::Frame& frame = scan.frame;
  BitReader reader(scan.bytes.data(), cursor.position);
  for (; count > 0 && cursor.position < end; --count, ++cursor.unit) {
    for (unsigned slot = 0; slot < frame.slots; ++slot) {
      const unsigned c = frame.component_of(slot);
      reader.read_block(&scan.tables[2 * c], cursor.dc[c], [](unsigned, int) {});
    }
    cursor.position = reader.position_in(scan.bytes.data());
  }
}

bool read_unit_row(const JpegScan& scan, ScanCursor& cursor, const JpegPlanes& planes) {
  const jpeg::Frame& frame = scan.frame;
  const unsigned unit_row = cursor.unit / frame.units_across;
  Dequantiser dequantisers[jpeg::most_components];
  for (unsigned c = 0; c < frame.component_count; ++c) {
    for (unsigned k = 0; k < jpeg::block_samples; ++k) {
      dequantisers[c].steps[k] = static_cast<std::int16_t>(scan.steps[c][k]);
      dequantisers[c].limits[k] =
          static_cast<std::uint16_t>(4095.0F / std::max<float>(scan.steps[c][k], 1));
    }
  }
  UnitRun run(frame);
  std::fill_n(run.coefficients, UnitRun::units * frame.slots * jpeg::block_samples, 0);
  for (unsigned x = 0; x < frame.units_across; x += UnitRun::units) {
    const unsigned count = std::min(UnitRun::units, frame.units_across - x);
    if (!read_run(scan, cursor, run, count)) return false;
    for (const UnitRun::Slot& slot : run.slots()) {
      const unsigned c = slot.component;
      const unsigned y = (unit_row * frame.components[c].down + slot.y) * block_side;
      if (slot.x == 0 &&
          !transform_blocks(run, slot.first_block, count * slot.across, dequantisers[c],
                            planes.row(c, y) + x * slot.across * block_side, planes.pitch(c)))
        return false;
    }
  }
  // Upsampling takes the sample at an edge for its own neighbour.
  for (unsigned c = 1; c < frame.component_count; ++c) {
    const jpeg::Component& chroma = frame.components[c];
    for (unsigned y = 0; y < chroma.down * block_side; ++y) {
      std::uint8_t* const row = planes.row(c, unit_row * chroma.down * block_side + y);
      row[-1] = row[0];
      row[chroma.width] = row[chroma.width - 1];
    }
  }
  return true;
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace cudakit::cpu {

bool has_jpeg_codec() {
  return HWY_ARCH_ARM_A64 != 0 || simd_level() != Simd::portable;
}

void skim_units(const JpegScan& scan, ScanCursor& cursor, unsigned count, std::size_t end) {
  CUDAKIT_DISPATCH_VECTORS(skim_units)(scan, cursor, count, end);
}

bool read_unit_row(const JpegScan& scan, ScanCursor& cursor, const JpegPlanes& planes) {
  return CUDAKIT_DISPATCH_VECTORS(read_unit_row)(scan, cursor, planes);
}

}  // namespace cudakit::cpu
#endif
