#include "image/formats/jpeg/device_task.hpp"

#include <algorithm>

#include "base/byte_order.hpp"
#include "base/errors.hpp"

namespace cudakit::jpeg {
namespace {

/// So that every bit's position fits 32 bits.
constexpr std::size_t longest_scan = 96 << 20;
/// One thread skims a component's scans, and beyond these a core is the quicker by far.
constexpr std::size_t longest_progression = 16 << 20;
constexpr unsigned most_progressive_scans = 64;

TableSpec input_table(JHUFF_TBL* const* tables, int index, unsigned largest_symbol) {
  if (index >= NUM_HUFF_TBLS || tables[index] == nullptr) fail("a Huffman table is missing");
  const TableSpec spec = spec_of(*tables[index]);
  unsigned codes = 0;
  unsigned space = 0;
  for (const unsigned count : spec.counts) {
    codes += count;
    space = 2 * space + count;
  }
  // All of the space would take in the code of all ones, which is kept for padding.
  if (codes > symbol_count || space >= 1U << longest_code ||
      std::any_of(spec.symbols, spec.symbols + codes,
                  [&](unsigned symbol) { return symbol > largest_symbol; }))
    fail("a Huffman table is damaged");
  return spec;
}

void copy_steps(JQUANT_TBL* const* tables, int index, std::uint16_t* steps) {
  if (index >= NUM_QUANT_TBLS || tables[index] == nullptr) fail("a quantisation table is missing");
  std::copy_n(tables[index]->quantval, block_samples, steps);
}

/// A frame of a video may leave out its tables, and mean the standard's.
TableSpec sequential_table(const jpeg_decompress_struct& state, int index, bool is_dc) {
  static const Encoder standard({1, 1, 3}, nullptr, {});
  const auto choose = [&](const auto& own) {
    return is_dc ? own.dc_huff_tbl_ptrs : own.ac_huff_tbl_ptrs;
  };
  const bool has_its_own = index < NUM_HUFF_TBLS && choose(state)[index] != nullptr;
  return input_table(has_its_own ? choose(state) : choose(standard.state), index, is_dc ? 15 : 255);
}

/// Where all blocks have the same tables, nothing in the bits could put a wrong slot right.
unsigned table_period(const Frame& frame, const Input& input) {
  for (unsigned c = 1; c < frame.component_count; ++c) {
    if (input.dc_tables[c] != input.dc_tables[0] || input.ac_tables[c] != input.ac_tables[0])
      return frame.slots;
  }
  return 1;
}

Scan describe_scan(const Frame& frame, const jpeg_scan_info& header, unsigned restart_interval,
                   unsigned first_interval) {
  Scan scan{};
  scan.component = static_cast<unsigned>(header.component_index[0]);
  for (const int c : std::span(header.component_index, header.comps_in_scan)) {
    const Component& component = frame.components[c];
    for (unsigned k = 0; k < (header.comps_in_scan > 1 ? component.slots() : 1); ++k)
      scan.slots[scan.slot_count++] = static_cast<std::uint8_t>(component.first_slot + k);
  }
  scan.refines = header.Ah != 0;
  scan.first = static_cast<unsigned>(header.Ss);
  scan.last = static_cast<unsigned>(header.Se);
  scan.low_bit = static_cast<unsigned>(header.Al);
  const Component& own = frame.components[scan.component];
  scan.blocks = scan.slot_count > 1 ? frame.units * scan.slot_count : own.columns() * own.rows();
  scan.interval_blocks = restart_interval == 0
                             ? scan.blocks
                             : std::min(scan.blocks, restart_interval * scan.slot_count);
  scan.first_interval = first_interval;
  return scan;
}

/// For each coefficient, the lowest bit that the scans so far have given.
class Progression {
 public:
  explicit Progression(const Frame& frame) : bits_(frame.component_count) {
    for (auto& of_component : bits_) of_component.fill(none);
  }

  /// Fails unless the scan follows from those before it, by G.1.1.1 of the standard.
  jpeg_scan_info add(const jpeg_decompress_struct& state) {
    constexpr int highest_low_bit = 13;
    jpeg_scan_info scan{state.comps_in_scan, {}, state.Ss, state.Se, state.Ah, state.Al};
    require(scan.Ss == 0 ? scan.Se == 0 : scan.comps_in_scan == 1);
    require(scan.Ss <= scan.Se && scan.Se < DCTSIZE2 && scan.Al <= highest_low_bit);
    require(scan.Ah == 0 || scan.Al == scan.Ah - 1);
    for (int k = 0; k < scan.comps_in_scan; ++k) {
      const int c = scan.component_index[k] =
          static_cast<int>(state.cur_comp_info[k] - state.comp_info);
      require(k == 0 || c > scan.component_index[k - 1]);
      require(scan.Ss == 0 || bits_[c][0] != none);
      for (int at = scan.Ss; at <= scan.Se; ++at)
        require(std::exchange(bits_[c][at], scan.Al) == (scan.Ah == 0 ? none : scan.Ah));
    }
    return scan;
  }

  /// libjpeg-turbo smooths an image that lacks some bits.
  void require_all_bits() const {
    for (const auto& of_component : bits_) require(std::ranges::count(of_component, 0) == DCTSIZE2);
  }

  static void require(bool condition) {
    if (!condition) fail("its progressive scans are irregular");
  }

 private:
  static constexpr int none = -1;
  std::vector<std::array<int, DCTSIZE2>> bits_;
};

void copy_old_steps(const jpeg_decompress_struct& state, Input& input) {
  for (int c = 0; c < state.num_components; ++c)
    copy_steps(state.quant_tbl_ptrs, state.comp_info[c].quant_tbl_no, input.old_steps[c]);
}

/// Takes the segments from the start of `rest` to the next scan's data, or to the end of the image,
/// and returns their size. libjpeg keeps its tables from one file to the next, so it is given those
/// segments as a file of their own.
std::size_t read_next_header(jpeg_decompress_struct& state, const Structure& file, Bytes rest) {
  const auto segment_at = [](Bytes bytes, std::size_t at) {
    Progression::require(at + 4 <= bytes.size() &&
                         at + 2 + read_big(bytes, at + 2, 2) <= bytes.size());
    return bytes.subspan(at, 2 + read_big(bytes, at + 2, 2));
  };
  if (text_of(rest) == end_of_image) return rest.size();
  std::size_t size = 0;
  for (bool is_scan = false; !is_scan;) {
    size = next_marker(rest, size);
    const Bytes segment = segment_at(rest, size);
    is_scan = segment[1] == start_of_scan;
    size += segment.size();
  }
  std::string header(start_of_image);
  header += text_of(segment_at(file.image, file.frame_header_at));
  header += format_segment(restart_segment, big_endian(state.restart_interval, 2));
  header += text_of(rest.first(size));
  jpeg_abort_decompress(&state);
  jpeg_mem_src(&state, bytes_of(header).data(), header.size());
  jpeg_read_header(&state, TRUE);
  Progression::require(state.src->bytes_in_buffer == 0);
  return size;
}

}  // namespace

const char* why_not_on_gpu(const Structure& file, const Decoder& decoder) {
  const jpeg_decompress_struct& state = decoder.state;
  const bool is_progressive = state.progressive_mode != 0;
  if (state.arith_code != 0) return "it has arithmetic coding";
  if (!has_usual_colours(state.jpeg_color_space)) return "it is coded as RGB";
  if (!is_progressive && (file.scans > 1 || state.comps_in_scan < state.num_components))
    return "its components are in separate scans";
  if (!has_usual_sampling(decoder.components())) return "it has an unusual subsampling";
  if (file.image.size() > (is_progressive ? longest_progression : longest_scan) ||
      area_of(decoder.shape()) > most_gpu_pixels)
    return "it is very large";
  if (file.scans > most_progressive_scans) return "it has very many scans";
  bool regular = !file.lacks_end && decoder.messages.warnings.empty() &&
                 state.src->next_input_byte == file.image.data() + file.first_scan_at;
  if (!is_progressive)
    regular &= state.Ss == 0 && state.Se == DCTSIZE2 - 1 && state.Ah == 0 && state.Al == 0 &&
               has_all_components(state);
  return regular ? nullptr : "its structure is irregular";
}

Input describe_input(const Frame& frame, const Decoder& decoder) {
  const jpeg_decompress_struct& state = decoder.state;
  Input input{};
  copy_old_steps(state, input);
  input.old_interval = frame.units;
  if (state.progressive_mode != 0) return input;
  for (unsigned c = 0; c < frame.component_count; ++c) {
    input.dc_tables[c] = sequential_table(state, state.comp_info[c].dc_tbl_no, true);
    input.ac_tables[c] = sequential_table(state, state.comp_info[c].ac_tbl_no, false);
  }
  input.old_interval = in_units(frame, decoder.restart_interval());
  input.table_period = table_period(frame, input);
  return input;
}

std::vector<InputScan> read_scan_headers(const Frame& frame, const Structure& file) {
  Decoder decoder(file.image);
  const jpeg_decompress_struct& state = decoder.state;
  const Bytes scans = file.image.subspan(file.first_scan_at);
  Input first{};
  copy_old_steps(state, first);
  Progression progression(frame);
  std::vector<InputScan> found;
  for (std::size_t start = 0; start < scans.size();) {
    const jpeg_scan_info header = progression.add(state);
    const unsigned intervals =
        found.empty() ? 0 : found.back().first_interval + found.back().intervals();
    InputScan& scan = found.emplace_back();
    static_cast<Scan&>(scan) = describe_scan(frame, header, state.restart_interval, intervals);
    for (const int c : std::span(header.component_index, header.comps_in_scan)) {
      const jpeg_component_info& info = state.comp_info[c];
      if (scan.first > 0) scan.tables[c] = input_table(state.ac_huff_tbl_ptrs, info.ac_tbl_no, 255);
      if (scan.first == 0 && !scan.refines)
        scan.tables[c] = input_table(state.dc_huff_tbl_ptrs, info.dc_tbl_no, 15);
    }
    scan.start = static_cast<unsigned>(start);
    const std::size_t next = next_marker(scans, scan.start);
    scan.end = scan.start + static_cast<unsigned>(
                                without_scan_tail(scans.first(next).subspan(scan.start)).size());

    start = next + read_next_header(decoder.state, file, scans.subspan(next));
    Input now{};
    copy_old_steps(state, now);
    Progression::require(decoder.messages.warnings.empty() &&
                         std::memcmp(now.old_steps, first.old_steps, sizeof now.old_steps) == 0);
  }
  progression.require_all_bits();
  return found;
}

Output describe_output(const Frame& frame, const Encoder& encoder) {
  const jpeg_compress_struct& state = encoder.state;
  const bool is_progressive = state.scan_info != nullptr;
  Output output{};
  for (int c = 0; c < state.num_components; ++c)
    copy_steps(state.quant_tbl_ptrs, state.comp_info[c].quant_tbl_no, output.new_steps[c]);
  output.new_interval = in_units(frame, encoder.restart_interval());
  output.optimises = state.optimize_coding != 0 || is_progressive;

  const jpeg_scan_info sequential{state.num_components, {0, 1, 2}, 0, DCTSIZE2 - 1, 0, 0};
  const std::span<const jpeg_scan_info> script =
      is_progressive ? std::span(state.scan_info, state.num_scans) : std::span(&sequential, 1);
  const unsigned dc_tables = std::min(frame.component_count, 2U);
  if (script.size() > most_output_scans) fail("its output would have very many scans");
  for (const jpeg_scan_info& header : script) {
    const OutputScan& scan = output.new_scans[output.new_scan_count++] = {
        describe_scan(frame, header, encoder.restart_interval(), output.new_intervals),
        output.items, output.table_count};
    output.items += scan.blocks;
    output.new_intervals += scan.intervals();
    output.table_count += scan.first > 0 ? 1 : (scan.refines ? 0 : dc_tables);
  }
  if (!is_progressive) output.table_count = 2 * dc_tables;
  return output;
}

std::vector<TableSpec> tables_of(const Encoder& encoder, const Output& output) {
  std::vector<TableSpec> tables(output.table_count);
  for (unsigned k = 0; k < output.table_count && !output.optimises; ++k)
    tables[k] = spec_of(
        *(k % 2 == 0 ? encoder.state.dc_huff_tbl_ptrs : encoder.state.ac_huff_tbl_ptrs)[k / 2]);
  return tables;
}

}  // namespace cudakit::jpeg
