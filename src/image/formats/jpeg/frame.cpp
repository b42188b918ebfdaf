#include "image/formats/jpeg/frame.hpp"

#include <algorithm>

namespace cudakit::jpeg {

bool has_usual_sampling(std::span<const jpeg_component_info> components) {
  if (components.size() == 1) return true;  // Its factors then mean nothing.
  const auto factors = [&](std::size_t k) {
    return std::pair(components[k].h_samp_factor, components[k].v_samp_factor);
  };
  const auto [across, down] = factors(0);
  const auto [chroma_across, chroma_down] = factors(1);
  return across <= 2 && down <= 2 && chroma_across <= across && chroma_down <= down &&
         factors(1) == factors(2) &&
         across * down + 2 * chroma_across * chroma_down <= int{most_slots};
}

bool has_all_components(const jpeg_decompress_struct& state) {
  for (int k = 0; k < state.num_components; ++k) {
    if (k >= state.comps_in_scan || state.cur_comp_info[k] != state.comp_info + k) return false;
  }
  return true;
}

Frame describe_frame(ImageShape shape, std::span<const jpeg_component_info> components) {
  const auto parts = [](unsigned length, unsigned part) {
    return static_cast<unsigned>(divide_up(length, part));
  };
  Frame frame{};
  frame.component_count = static_cast<unsigned>(components.size());
  const Component& luma = frame.components[0];
  for (unsigned c = 0; c < most_components; ++c) {
    Component& component = frame.components[c];
    component.first_slot = frame.slots;
    if (c >= frame.component_count) continue;
    const bool is_grey = frame.component_count == 1;
    component.across = is_grey ? 1 : static_cast<unsigned>(components[c].h_samp_factor);
    component.down = is_grey ? 1 : static_cast<unsigned>(components[c].v_samp_factor);
    component.width = parts(shape.width * component.across, luma.across);
    component.height = parts(shape.height * component.down, luma.down);
    frame.units_across = parts(shape.width, luma.across * block_side);
    frame.units = frame.units_across * parts(shape.height, luma.down * block_side);
    component.pitch = frame.units_across * component.across * block_side;
    frame.slots += component.slots();
  }
  return frame;
}

TableSpec spec_of(const JHUFF_TBL& table) {
  TableSpec spec{};
  std::copy_n(table.bits + 1, longest_code, spec.counts);
  std::copy_n(table.huffval, symbol_count, spec.symbols);
  return spec;
}

unsigned band_size(const Frame& frame, unsigned threads) {
  constexpr unsigned least_blocks = 4096;  // They repay waking a thread.
  const unsigned all = UnitRows(frame).count;
  if (threads == 1) return all;
  // Two for each thread even out the bands that have more detail.
  return static_cast<unsigned>(std::max(divide_up(all, 2 * threads),
                                        divide_up(least_blocks, frame.units_across * frame.slots)));
}

}  // namespace cudakit::jpeg
