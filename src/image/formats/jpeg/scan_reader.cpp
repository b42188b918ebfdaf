#include "image/formats/jpeg/scan_reader.hpp"

#include <algorithm>
#include <cstring>

#include "codec/jpeg/dct.hpp"

#include "image/formats/jpeg/segments.hpp"

namespace cudakit::jpeg {
namespace {

/// More than a unit can take, so that reading needs no check until the unit's end.
constexpr std::size_t slack = 4096;

/// The end of a block advances by a whole block, and so writes its zero to the last coefficient. A
/// run that goes too far writes there too, as in libjpeg.
constexpr auto places = [] {
  std::array<std::uint8_t, 2 * block_samples> all{};
  for (unsigned k = 0; k < all.size(); ++k)
    all[k] = static_cast<std::uint8_t>(unzigzag(std::min(k, block_samples - 1)));
  return all;
}();

/// The next bits lie at the top of a register. The load that refills it does not wait for the
/// symbol.
class BitReader {
 public:
  BitReader(const std::uint8_t* bytes, std::size_t position) : next_(bytes + position / 8) {
    refill();
    drop(position % 8);
  }

  /// To at least 56 bits.
  void refill() {
    std::uint64_t word = 0;
    std::memcpy(&word, next_, sizeof word);
    bits_ |= __builtin_bswap64(word) >> count_;
    next_ += (63 - count_) / 8;
    count_ |= 56;
  }
  void drop(unsigned count) {
    bits_ <<= count;
    count_ -= count;
  }
  [[nodiscard]] std::uint64_t bits() const { return bits_; }
  [[nodiscard]] std::size_t position_in(const std::uint8_t* bytes) const {
    return 8 * static_cast<std::size_t>(next_ - bytes) - count_;
  }

 private:
  const std::uint8_t* next_;
  std::uint64_t bits_ = 0;
  unsigned count_ = 0;
};

/// The `size` bits at the top. A value that starts with 0 is negative, and has its bits inverted.
int value_at(std::uint64_t bits, unsigned size) {
  const auto negative = static_cast<std::uint64_t>(static_cast<std::int64_t>(~bits) >> 63);
  const std::uint64_t magnitude = (bits ^ negative) >> 1 >> (63 - size);
  return static_cast<int>((magnitude ^ negative) - negative);
}

}  // namespace

void ScanReader::Table::build(const JHUFF_TBL& spec, bool is_dc) {
  short_codes_ = {};
  unsigned code = 0;  // At the top of 16 bits. libjpeg has checked that they all fit.
  unsigned count = 0;
  for (unsigned length = 1; length <= longest_code; ++length) {
    for (unsigned k = 0; k < spec.bits[length]; ++k, code += 1U << (longest_code - length)) {
      const unsigned symbol = spec.huffval[count];
      const unsigned size = symbol % 16;
      const bool ends_block = !is_dc && size == 0 && symbol != sixteen_zeros;
      const Symbol meaning{static_cast<std::uint8_t>(length + size),
                           static_cast<std::uint8_t>(length),
                           static_cast<std::uint8_t>(ends_block ? block_samples : symbol / 16 + 1),
                           static_cast<std::uint8_t>(size)};
      in_order_[count++] = meaning;
      if (length <= index_bits)
        std::fill_n(&short_codes_[code >> (longest_code - index_bits)], 1U << (index_bits - length),
                    meaning);
    }
    ends_[length] = code;
    counts_[length] = count;
  }
}

ScanReader::Symbol ScanReader::Table::find_long(unsigned sixteen_bits) const {
  for (unsigned length = index_bits + 1; length <= longest_code; ++length) {
    if (sixteen_bits < ends_[length])
      return in_order_[counts_[length] - 1 -
                       ((ends_[length] - 1 - sixteen_bits) >> (longest_code - length))];
  }
  throw IrregularScan();
}

[[gnu::always_inline]] inline ScanReader::Symbol ScanReader::Table::find(std::uint64_t bits) const {
  const Symbol symbol = short_codes_[bits >> (64 - index_bits)];
  if (symbol.all_bits != 0) [[likely]]
    return symbol;
  return find_long(static_cast<unsigned>(bits >> (64 - longest_code)));
}

std::unique_ptr<ScanReader> ScanReader::take_over(jpeg_decompress_struct& state) {
  if (state.arith_code != 0 || state.inputctl->has_multiple_scans != 0 ||
      state.src->bytes_in_buffer < least_bytes)
    return nullptr;
  auto reader = std::make_unique_for_overwrite<ScanReader>();
  if (!reader->unstuff(state)) return nullptr;
  std::array<bool, 2 * NUM_HUFF_TBLS> is_built{};
  const auto table = [&](JHUFF_TBL* const* specs, int number, bool is_dc) {
    const auto k = 2 * static_cast<std::size_t>(number) + (is_dc ? 0 : 1);
    if (!std::exchange(is_built[k], true)) reader->tables_[k].build(*specs[number], is_dc);
    return &reader->tables_[k];
  };
  for (int c = 0; c < state.comps_in_scan; ++c) {
    const jpeg_component_info& component = *state.cur_comp_info[c];
    reader->tables_of_[c] = {table(state.dc_huff_tbl_ptrs, component.dc_tbl_no, true),
                             table(state.ac_huff_tbl_ptrs, component.ac_tbl_no, false)};
  }
  state.client_data = reader.get();
  state.entropy->decode_mcu = [](j_decompress_ptr own, JBLOCKROW* blocks) -> boolean {
    static_cast<ScanReader*>(own->client_data)->read_unit(*own, blocks);
    return TRUE;
  };
  return reader;
}

/// If the markers are as they should be, it moves libjpeg on to the one that ends the scan.
bool ScanReader::unstuff(jpeg_decompress_struct& state) {
  const Bytes all(state.src->next_input_byte, state.src->bytes_in_buffer);
  if (!text_of(all).ends_with(end_of_image)) return false;
  std::string_view rest = text_of(without_scan_tail(all.first(all.size() - end_of_image.size())));
  bytes_ = Buffer(rest.size() + slack);
  std::size_t size = 0;
  for (;; rest.remove_prefix(2)) {
    const std::size_t plain = std::min(rest.find('\xff'), rest.size());
    std::memcpy(bytes_.data() + size, rest.data(), plain);
    rest.remove_prefix(plain);
    size += plain;
    if (rest.size() >= 2 && rest[1] == 0) {
      bytes_.data()[size++] = 0xff;
      continue;
    }
    interval_ends_.push_back(size);
    if (rest.empty()) break;
    if (static_cast<std::uint8_t>(rest[1]) != JPEG_RST0 + (interval_ends_.size() - 1) % 8)
      return false;
  }
  const std::size_t units = std::size_t{state.MCUs_per_row} * state.MCU_rows_in_scan;
  if (interval_ends_.size() !=
      (state.restart_interval == 0 ? 1 : divide_up(units, state.restart_interval)))
    return false;
  std::memset(bytes_.data() + size, 0, slack);
  state.src->next_input_byte = all.last(end_of_image.size()).data();
  state.src->bytes_in_buffer = end_of_image.size();
  return true;
}

void ScanReader::start_interval(const jpeg_decompress_struct& state) {
  const std::size_t units = std::size_t{state.MCUs_per_row} * state.MCU_rows_in_scan;
  const std::size_t interval = state.restart_interval == 0 ? units : state.restart_interval;
  units_left_ = std::min(interval, units - intervals_begun_++ * interval);
  position_ = divide_up(position_, 8) * 8;
  last_dc_ = {};
}

void ScanReader::read_unit(const jpeg_decompress_struct& state, JBLOCKROW* blocks) {
  if (units_left_ == 0) start_interval(state);
  BitReader reader(bytes_.data(), position_);
  const auto read = [&](const Table& table, unsigned& place) {
    reader.refill();
    const Symbol symbol = table.find(reader.bits());
    const int value = value_at(reader.bits() << symbol.code_bits, symbol.value_bits);
    reader.drop(symbol.all_bits);
    place += symbol.advance;
    return value;
  };
  for (int slot = 0; slot < state.blocks_in_MCU; ++slot) {
    const int component = state.MCU_membership[slot];
    const auto [dc_table, ac_table] = tables_of_[component];
    JCOEF* const block = *blocks[slot];
    unsigned place = 0;
    const int dc = last_dc_[component] += read(*dc_table, place);
    block[0] = static_cast<JCOEF>(dc);
    if (block[0] != dc) throw IrregularScan();
    for (place = 0; place < block_samples - 1;) {
      const int value = read(*ac_table, place);
      block[places[place]] = static_cast<JCOEF>(value);
    }
  }
  position_ = reader.position_in(bytes_.data());
  const std::size_t used = divide_up(position_, 8);
  const std::size_t end = interval_ends_[intervals_begun_ - 1];
  if (used > end) throw IrregularScan();
  if (--units_left_ > 0 || used == end) return;
  if (intervals_begun_ < interval_ends_.size()) throw IrregularScan();
  stray_bytes_ = end - used;
}

}  // namespace cudakit::jpeg
