#include "image/formats/jpeg/scan_writer.hpp"

#include <cstring>

namespace cudakit::jpeg {
namespace {

const cpu::SymbolCodes& standard_codes(const jpeg_compress_struct& state, bool is_chroma) {
  const auto build = [&](int table) {
    return cpu::SymbolCodes(spec_of(*state.dc_huff_tbl_ptrs[table]),
                            spec_of(*state.ac_huff_tbl_ptrs[table]));
  };
  static const std::array codes{build(0), build(1)};
  return codes[is_chroma ? 1 : 0];
}

bool has_ff_byte(std::uint64_t word) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  return ((~word - ones) & word & ones << 7) != 0;
}

}  // namespace

bool ScanWriter::can_replace(const Encoder& encoder) {
  return cpu::has_jpeg_codec() && encoder.has_standard_scan() &&
         has_usual_colours(encoder.state.jpeg_color_space) &&
         has_usual_sampling(encoder.components());
}

ScanWriter::ScanWriter(Encoder& encoder, std::size_t size)
    : part_size_(std::min<std::size_t>(size, 2 << 20)),
      file_(without_start_marker(encoder.header())) {
  coding_.frame = encoder.frame();
  coding_.interval = in_units(frame(), encoder.restart_interval());
  for (unsigned c = 0; c < frame().component_count; ++c) {
    const JQUANT_TBL& steps = *encoder.state.quant_tbl_ptrs[encoder.components()[c].quant_tbl_no];
    std::ranges::copy(steps.quantval, coding_.steps[c].begin());
    coding_.codes[c] = &standard_codes(encoder.state, c > 0);
  }
  waiting_.resize(UnitRows(frame()).count);
}

void ScanWriter::write(const cpu::JpegPlanes& planes, unsigned unit_row) {
  std::optional row = cpu::code_unit_row(coding_, planes, unit_row);
  std::unique_lock lock(mutex_);
  if (unit_row != joined_) {
    waiting_[unit_row] = std::move(row);
    return;
  }
  while (row) {
    lock.unlock();
    join(*row);
    lock.lock();
    row =
        ++joined_ < waiting_.size() ? std::exchange(waiting_[joined_], std::nullopt) : std::nullopt;
  }
}

void ScanWriter::write(const std::uint8_t* pixels, unsigned y, unsigned count,
                       const cpu::JpegPlanes& planes) {
  const UnitRows rows(frame());
  const std::size_t row_bytes = std::size_t{frame().components[0].width} * frame().component_count;
  for (unsigned unit_row = y / rows.rows_in_each; rows.top_of(unit_row) < y + count; ++unit_row) {
    const unsigned top = rows.top_of(unit_row);
    cpu::pixels_to_planes(pixels + (top - y) * row_bytes, top, rows.rows_in(unit_row), planes);
    write(planes, unit_row);
  }
}

Rope ScanWriter::finish() {
  put_marker(JPEG_EOI);
  file_.refer(file_.keep(std::move(part_)).first(used_));
  return std::move(file_);
}

void ScanWriter::join(const cpu::CodedRow& row) {
  // Stuffing can double the bits, and a gap takes no more than a word.
  make_room(2 * row.bits.size() + sizeof pending_ * (row.gaps.size() + 1));
  std::size_t done = 0;
  for (const auto& [position, component, dc] : row.gaps) {
    copy_bits(row, std::exchange(done, position), position);
    if (component == cpu::CodedRow::Gap::restart) {
      put_marker(JPEG_RST0 + restarts_++ % 8);
      last_dc_ = {};
    } else {
      const unsigned entry = coding_.codes[component]->of_dc(dc - last_dc_[component]);
      put(entry / 64, entry % 64);
    }
  }
  copy_bits(row, done, row.end);
  last_dc_ = row.last_dc;
}

void ScanWriter::make_room(std::size_t size) {
  if (part_.size() - used_ >= size) return;
  file_.refer(file_.keep(std::exchange(part_, Buffer(std::max(size, part_size_)))).first(used_));
  used_ = 0;
}

/// From 1 to 56 bits.
[[gnu::always_inline]] inline void ScanWriter::put(std::uint64_t bits, unsigned count) {
  pending_ = pending_ << count | bits;
  count += pending_count_;
  pending_count_ = count % 8;
  std::uint64_t word = __builtin_bswap64(pending_ << (64 - count));
  std::uint8_t* next = part_.data() + used_;
  if (has_ff_byte(word)) [[unlikely]] {
    for (; count >= 8; count -= 8, word >>= 8) {
      next[0] = static_cast<std::uint8_t>(word);
      next[1] = 0;
      next += (word & 0xff) == 0xff ? 2 : 1;
    }
    used_ = static_cast<std::size_t>(next - part_.data());
  } else {
    used_ += count / 8;
    std::memcpy(next, &word, sizeof word);
  }
}

void ScanWriter::copy_bits(const cpu::CodedRow& row, std::size_t from, std::size_t to) {
  constexpr std::size_t most = 56;
  for (; from < to; from += most) {
    std::uint64_t word = 0;
    std::memcpy(&word, row.bits.data() + from / 8, sizeof word);
    const auto count = static_cast<unsigned>(std::min(most, to - from));
    put(__builtin_bswap64(word) << from % 8 >> (64 - count), count);
  }
}

/// Ones fill the byte before it.
void ScanWriter::put_marker(unsigned marker) {
  if (pending_count_ > 0) put(0xff >> pending_count_, 8 - pending_count_);
  part_.data()[used_++] = 0xff;
  part_.data()[used_++] = static_cast<std::uint8_t>(marker);
}

}  // namespace cudakit::jpeg
