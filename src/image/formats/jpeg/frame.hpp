// From libjpeg-turbo's reading of a file's headers to the records of cudakit's own codecs.
#pragma once

#include "codec/jpeg/wave.hpp"
#include "image/formats/jpeg/libjpeg.hpp"

namespace cudakit::jpeg {

/// Whether it is grey, or has chroma at the full or half of the resolution.
bool has_usual_sampling(std::span<const jpeg_component_info> components);

inline bool has_usual_colours(J_COLOR_SPACE space) {
  return space == JCS_YCbCr || space == JCS_GRAYSCALE;
}

/// Whether the scan has every component, in the frame's order.
bool has_all_components(const jpeg_decompress_struct& state);

Frame describe_frame(ImageShape shape, std::span<const jpeg_component_info> components);

TableSpec spec_of(const JHUFF_TBL& table);

inline unsigned in_units(const Frame& frame, unsigned restart_interval) {
  return restart_interval == 0 ? frame.units : std::min(restart_interval, frame.units);
}

/// Where the rows of units lie among the rows of pixels.
struct UnitRows {
  unsigned count;
  unsigned rows_in_each;
  unsigned height;

  explicit UnitRows(const Frame& frame)
      : count(frame.units / frame.units_across),
        rows_in_each(frame.components[0].down * block_side),
        height(frame.components[0].height) {}

  [[nodiscard]] unsigned top_of(unsigned unit_row) const { return unit_row * rows_in_each; }
  [[nodiscard]] unsigned rows_in(unsigned unit_row) const {
    return std::min(rows_in_each, height - top_of(unit_row));
  }
};

/// The rows of units in each of the bands that so many threads share.
unsigned band_size(const Frame& frame, unsigned threads);

}  // namespace cudakit::jpeg
