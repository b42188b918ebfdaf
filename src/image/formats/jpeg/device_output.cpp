#include "image/formats/jpeg/device_output.hpp"

#include <numeric>

#include "base/byte_order.hpp"
#include "image/formats/jpeg/segments.hpp"

namespace cudakit::jpeg {
namespace {

constexpr std::uint8_t progressive_frame = 0xc2;
constexpr std::uint8_t huffman_table = 0xc4;

Rope sequential_header(Encoder& encoder, std::span<const TableSpec> tables) {
  for (std::size_t k = 0; k < tables.size(); ++k) {
    JHUFF_TBL& table =
        *(k % 2 == 0 ? encoder.state.dc_huff_tbl_ptrs : encoder.state.ac_huff_tbl_ptrs)[k / 2];
    std::ranges::copy(tables[k].counts, table.bits + 1);
    std::ranges::copy(tables[k].symbols, table.huffval);
  }
  return without_start_marker(encoder.header());
}

/// Up to the end of the frame header, a progressive file differs only in that header's marker.
std::string progressive_header(Encoder& encoder) {
  const Buffer sequential = encoder.header();
  const auto end_of = [&](std::size_t at) {
    return at + 2 + read_big(sequential.span(), at + 2, 2);
  };
  std::size_t at = start_of_image.size();
  while (!is_frame_header(sequential.data()[at + 1])) at = end_of(at);
  sequential.data()[at + 1] = progressive_frame;
  std::string header(text_of(sequential.span().first(end_of(at)).subspan(start_of_image.size())));
  if (encoder.restart_interval() != 0)
    header += format_segment(restart_segment, big_endian(encoder.restart_interval(), 2));
  return header;
}

std::string format_table(const TableSpec& table, bool is_ac, unsigned number) {
  const std::size_t symbols = std::accumulate(table.counts, table.counts + longest_code, 0U);
  return format_segment(huffman_table, big_endian((is_ac ? 16 : 0) + number, 1)
                                           .append(text_of(table.counts))
                                           .append(text_of(Bytes(table.symbols, symbols))));
}

/// With the tables that it needs. Luma's have the number 0, and chroma's 1.
std::string scan_header(const Encoder& encoder, const OutputScan& scan,
                        std::span<const TableSpec> tables) {
  const bool is_ac = scan.first > 0;
  const unsigned count = is_ac ? 1 : static_cast<unsigned>(encoder.state.num_components);
  std::string segments;
  std::string header = big_endian(count, 1);
  for (unsigned k = 0; k < count; ++k) {
    const unsigned component = scan.component + k;
    const bool has_table = is_ac || !scan.refines;
    const unsigned number = has_table && component > 0 ? 1 : 0;
    if (has_table && k < 2) segments += format_table(tables[scan.table + k], is_ac, number);
    header += big_endian(static_cast<unsigned>(encoder.state.comp_info[component].component_id), 1);
    header += big_endian(is_ac ? number : number << 4, 1);
  }
  const unsigned high_bit = scan.refines ? scan.low_bit + 1 : 0;
  header += big_endian(scan.first << 16 | scan.last << 8 | high_bit << 4 | scan.low_bit, 3);
  return segments + format_segment(start_of_scan, header);
}

}  // namespace

Rope with_headers(Encoder& encoder, const Output& output, std::span<const TableSpec> tables,
                  const ImageOutcome& outcome, Buffer scans) {
  Rope rope;
  if (output.new_scan_count == 1) {
    rope = sequential_header(encoder, tables);
    rope.append(std::move(scans));
  } else {
    rope.append(progressive_header(encoder));
    const Bytes all = rope.keep(std::move(scans));
    for (unsigned k = 0; k < output.new_scan_count; ++k) {
      rope.append(scan_header(encoder, output.new_scans[k], tables));
      rope.refer(
          all.first(outcome.scan_ends[k]).subspan(k == 0 ? 0 : outcome.scan_ends[k - 1] + 2));
    }
  }
  rope.refer(bytes_of(end_of_image));
  return rope;
}

}  // namespace cudakit::jpeg
