// A band must start at a unit, and know the DC values before it. A restart marker gives both. With
// none, the threads first skim a stretch of the scan each, from a guess that it starts with a unit.
// Huffman codes soon fall into step, so from some unit on such a reading is the true one, but for
// constants in its count of units and its DC sums. Reading on from the stretch before finds that
// unit, and so the constants.
#include "image/formats/jpeg/scan_reader.hpp"

#include <algorithm>
#include <cstring>

#include "image/formats/jpeg/segments.hpp"

namespace cudakit::jpeg {
namespace {

using cpu::ScanCursor;
using Marks = std::vector<ScanCursor>;

/// Appends the true marks up to the bit `end`, given those that a guess led to.
void join_stretch(const cpu::JpegScan& scan, const Marks& guessed, std::size_t end, Marks& marks) {
  ScanCursor cursor = marks.back();
  auto next = guessed.begin();
  for (; cursor.position < end && cursor.unit < scan.frame.units;
       cpu::skim_units(scan, cursor, 1, end)) {
    while (next->position < cursor.position) ++next;  // The last lies at or past the end.
    if (next->position != cursor.position) continue;
    for (ScanCursor mark : std::span(next, guessed.end())) {
      mark.unit += cursor.unit - next->unit;
      for (unsigned c = 0; c < most_components; ++c) mark.dc[c] += cursor.dc[c] - next->dc[c];
      marks.push_back(mark);
    }
    return;
  }
  marks.push_back(cursor);
}

/// Cursors at some of the units of a scan that has no restarts, in order.
Marks find_marks(const cpu::JpegScan& scan, ThreadPool& pool, unsigned threads) {
  constexpr unsigned units_apart = 32;
  const std::size_t size = scan.interval_ends.back();
  const std::size_t stretch = std::max<std::size_t>(divide_up(size, threads), 4096);
  std::vector<Marks> guessed(divide_up(size, stretch));
  pool.for_ranges(size, stretch, [&](std::size_t first, std::size_t count) {
    Marks own{{8 * first}};
    for (ScanCursor cursor = own[0]; cursor.position < 8 * (first + count); own.push_back(cursor))
      cpu::skim_units(scan, cursor, units_apart, 8 * (first + count));
    guessed[first / stretch] = std::move(own);
  });
  Marks marks(1);
  for (std::size_t k = 0; k < guessed.size() && marks.back().unit < scan.frame.units; ++k)
    join_stretch(scan, guessed[k], 8 * std::min(size, (k + 1) * stretch), marks);
  return marks;
}

ScanCursor cursor_at(const cpu::JpegScan& scan, const Marks& marks, unsigned unit) {
  const unsigned interval = unit / scan.interval;
  ScanCursor cursor{interval == 0 ? 0 : 8 * scan.interval_ends[interval - 1],
                    interval * scan.interval};
  if (!marks.empty())
    cursor = *std::prev(std::ranges::upper_bound(marks, unit, {}, &ScanCursor::unit));
  const std::size_t end = 8 * scan.interval_ends[interval];
  if (cursor.position < end) cpu::skim_units(scan, cursor, unit - cursor.unit, end);
  if (cursor.position >= end) throw IrregularScan();
  return cursor;
}

}  // namespace

const cpu::JpegPlanes& Band::decode(unsigned unit_row) {
  const Frame& frame = scan_.frame;
  while (cursor_.unit < std::min(unit_row + 1 + reach(frame), rows.count) * frame.units_across) {
    if (!cpu::read_unit_row(scan_, cursor_, planes_)) throw IrregularScan();
  }
  return planes_;
}

void Band::read(unsigned y, unsigned count, std::uint8_t* pixels) {
  const std::size_t row_bytes =
      std::size_t{scan_.frame.components[0].width} * scan_.frame.component_count;
  while (count > 0) {
    const unsigned part = std::min(count, rows.rows_in_each - y % rows.rows_in_each);
    cpu::planes_to_pixels(decode(y / rows.rows_in_each), y, part, pixels);
    pixels += part * row_bytes;
    y += part;
    count -= part;
  }
}

std::unique_ptr<ScanReader> ScanReader::of(const jpeg_decompress_struct& state) {
  const std::span<const jpeg_component_info> components(state.comp_info, state.num_components);
  if (state.arith_code != 0 || state.progressive_mode != 0 || state.input_scan_number != 1 ||
      !takes(state.src->bytes_in_buffer) || !has_usual_colours(state.jpeg_color_space) ||
      !has_usual_sampling(components) || !has_all_components(state))
    return nullptr;
  auto reader = std::make_unique<ScanReader>();
  cpu::JpegScan& scan = reader->scan_;
  scan.frame = describe_frame({state.image_width, state.image_height}, components);
  scan.interval = in_units(scan.frame, state.restart_interval);
  if (!reader->unstuff({state.src->next_input_byte, state.src->bytes_in_buffer})) return nullptr;
  scan.tables.reserve(2 * components.size());
  for (std::size_t c = 0; c < components.size(); ++c) {
    std::ranges::copy(components[c].quant_table->quantval, scan.steps[c].begin());
    scan.tables.emplace_back(spec_of(*state.dc_huff_tbl_ptrs[components[c].dc_tbl_no]), true);
    scan.tables.emplace_back(spec_of(*state.ac_huff_tbl_ptrs[components[c].ac_tbl_no]), false);
  }
  return reader;
}

/// False unless the markers are as they should be.
bool ScanReader::unstuff(Bytes scan) {
  if (!text_of(scan).ends_with(end_of_image)) return false;
  std::string_view rest = text_of(without_scan_tail(scan.first(scan.size() - end_of_image.size())));
  scan_.bytes = Buffer(rest.size() + cpu::JpegScan::slack);
  std::uint8_t* const bytes = scan_.bytes.data();
  std::vector<std::size_t>& ends = scan_.interval_ends;
  std::size_t size = 0;
  for (;; rest.remove_prefix(2)) {
    const std::size_t plain = std::min(rest.find('\xff'), rest.size());
    std::memcpy(bytes + size, rest.data(), plain);
    rest.remove_prefix(plain);
    size += plain;
    if (rest.size() >= 2 && rest[1] == 0) {
      bytes[size++] = 0xff;
      continue;
    }
    ends.push_back(size);
    if (rest.empty()) break;
    if (static_cast<std::uint8_t>(rest[1]) != JPEG_RST0 + (ends.size() - 1) % 8) return false;
  }
  std::memset(bytes + size, 0, cpu::JpegScan::slack);
  return ends.size() == frame().intervals(scan_.interval);
}

std::size_t ScanReader::for_each_band(ThreadPool& pool, unsigned threads,
                                      const std::function<void(Band&)>& visit) const {
  const unsigned all = UnitRows(frame()).count;
  const unsigned size = band_size(frame(), threads);
  const Marks marks =
      size < all && scan_.interval_ends.size() == 1 ? find_marks(scan_, pool, threads) : Marks();
  std::size_t stray_bytes = 0;
  pool.for_ranges(all, size, [&](std::size_t first, std::size_t count) {
    const unsigned first_read = Band::first_row_read(frame(), static_cast<unsigned>(first));
    Band band(scan_, static_cast<unsigned>(first), static_cast<unsigned>(first + count),
              cursor_at(scan_, marks, first_read * frame().units_across));
    visit(band);
    if (band.end == all) stray_bytes = band.stray_bytes();
  });
  return stray_bytes;
}

}  // namespace cudakit::jpeg
