#include "image/jpeg/device_task.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace cudakit::jpeg {
namespace {

/// So that every bit's and every sample's position fits 32 bits.
constexpr std::size_t longest_scan = 96 << 20;
constexpr std::uint64_t most_pixels = 1 << 28;

bool has_usual_sampling(const jpeg_decompress_struct& state) {
  if (state.num_components == 1) return true;  // Its factors then mean nothing.
  const auto factors = [&](int k) {
    return std::pair(state.comp_info[k].h_samp_factor, state.comp_info[k].v_samp_factor);
  };
  const auto [across, down] = factors(0);
  const auto [chroma_across, chroma_down] = factors(1);
  return across <= 2 && down <= 2 && chroma_across <= across && chroma_down <= down &&
         factors(1) == factors(2) &&
         across * down + 2 * chroma_across * chroma_down <= int{most_slots};
}

TableSpec spec_of(const JHUFF_TBL& table) {
  TableSpec spec{};
  std::copy_n(table.bits + 1, longest_code, spec.counts);
  std::copy_n(table.huffval, symbol_count, spec.symbols);
  return spec;
}

/// A frame of a video may leave out its tables, and mean the standard's. The encoder has those.
TableSpec input_table(JHUFF_TBL* const* own, JHUFF_TBL* const* standard, int index,
                      unsigned largest_symbol) {
  if (index >= NUM_HUFF_TBLS || (own[index] == nullptr && standard[index] == nullptr))
    fail("a Huffman table is missing");
  const TableSpec spec = spec_of(own[index] != nullptr ? *own[index] : *standard[index]);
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

/// Where all blocks have the same tables, nothing in the bits could put a wrong slot right.
unsigned table_period(const ImageTask& task) {
  const Component& luma = task.components[0];
  const bool all_alike = std::all_of(
      task.components, task.components + task.component_count, [&](const Component& other) {
        return other.dc_table == luma.dc_table && other.ac_table == luma.ac_table;
      });
  return all_alike ? 1 : task.slots;
}

JHUFF_TBL* output_table(const Encoder& encoder, unsigned k) {
  return (k % 2 == 0 ? encoder.state.dc_huff_tbl_ptrs : encoder.state.ac_huff_tbl_ptrs)[k / 2];
}

}  // namespace

const char* why_not_on_gpu(const Structure& file, const Decoder& decoder) {
  const jpeg_decompress_struct& state = decoder.state;
  if (state.progressive_mode != 0) return "it is progressive";
  if (state.arith_code != 0) return "it has arithmetic coding";
  if (state.jpeg_color_space != JCS_YCbCr && state.jpeg_color_space != JCS_GRAYSCALE)
    return "it is coded as RGB";
  if (file.scans > 1 || state.comps_in_scan < state.num_components)
    return "its components are in separate scans";
  if (!has_usual_sampling(state)) return "it has an unusual subsampling";
  if (file.image.size() > longest_scan ||
      std::uint64_t{state.image_width} * state.image_height > most_pixels)
    return "it is very large";
  bool regular = !file.lacks_end && decoder.messages.warnings.empty() && state.Ss == 0 &&
                 state.Se == DCTSIZE2 - 1 && state.Ah == 0 && state.Al == 0 &&
                 state.src->next_input_byte == file.image.data() + file.first_scan_at;
  for (int k = 0; k < state.num_components; ++k)
    regular &= state.cur_comp_info[k] == state.comp_info + k;
  return regular ? nullptr : "its structure is irregular";
}

ImageTask describe_task(const Decoder& decoder, const Encoder& encoder) {
  const jpeg_decompress_struct& in = decoder.state;
  const jpeg_compress_struct& out = encoder.state;
  ImageTask task{};
  task.component_count = static_cast<unsigned>(in.num_components);
  for (unsigned c = 0; c < most_components; ++c) {
    Component& component = task.components[c];
    component.first_slot = task.slots;
    if (c >= task.component_count) continue;
    const jpeg_component_info& info = in.comp_info[c];
    component.across = task.component_count == 1 ? 1 : static_cast<unsigned>(info.h_samp_factor);
    component.down = task.component_count == 1 ? 1 : static_cast<unsigned>(info.v_samp_factor);
    component.width = info.downsampled_width;
    component.height = info.downsampled_height;
    if (c == 0) {
      task.units_across =
          static_cast<unsigned>(divide_up(in.image_width, component.across * block_side));
      task.units = task.units_across *
                   static_cast<unsigned>(divide_up(in.image_height, component.down * block_side));
    }
    component.pitch = task.units_across * component.across * block_side;
    component.dc_table = input_table(in.dc_huff_tbl_ptrs, out.dc_huff_tbl_ptrs, info.dc_tbl_no, 15);
    component.ac_table =
        input_table(in.ac_huff_tbl_ptrs, out.ac_huff_tbl_ptrs, info.ac_tbl_no, 255);
    copy_steps(in.quant_tbl_ptrs, info.quant_tbl_no, component.old_steps);
    copy_steps(out.quant_tbl_ptrs, out.comp_info[c].quant_tbl_no, component.new_steps);
    task.slots += component.slots();
  }
  const auto in_units = [&](unsigned interval) {
    return interval == 0 ? task.units : std::min(interval, task.units);
  };
  task.old_interval = in_units(decoder.restart_interval());
  task.new_interval = in_units(encoder.restart_interval());
  task.table_period = table_period(task);
  task.optimises = out.optimize_coding != 0;
  return task;
}

OutputTables tables_of(const Encoder& encoder) {
  OutputTables tables{};
  for (unsigned k = 0; k < output_tables; ++k) tables[k] = spec_of(*output_table(encoder, k));
  return tables;
}

void set_tables(Encoder& encoder, const OutputTables& tables) {
  for (unsigned k = 0; k < output_tables; ++k) {
    std::ranges::copy(tables[k].counts, output_table(encoder, k)->bits + 1);
    std::ranges::copy(tables[k].symbols, output_table(encoder, k)->huffval);
  }
}

}  // namespace cudakit::jpeg
