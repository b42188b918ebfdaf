#include "image/formats/jpeg/encoder.hpp"

#include <algorithm>
#include <numeric>

#include "base/byte_order.hpp"
#include "image/formats/jpeg/segments.hpp"

namespace cudakit::jpeg {
namespace {

/// Each band is a whole number of restart intervals, so their coded data joins with a marker
/// between.
Rope join_bands(std::vector<Buffer> bands, std::uint32_t height, std::size_t intervals_in_band) {
  Rope rope;
  for (std::size_t k = 0; k < bands.size(); ++k) {
    const Structure band(bands[k].span());
    if (k == 0)
      std::ranges::copy(big_endian(height, 2), bands[0].data() + band.frame_header_at + 5);
    if (k + 1 < bands.size())
      bands[k].span().back() =
          static_cast<std::uint8_t>(JPEG_RST0 + ((k + 1) * intervals_in_band - 1) % 8);
    rope.refer(rope.keep(std::move(bands[k]))
                   .subspan(k == 0 ? start_of_image.size() : band.first_scan_at));
  }
  return rope;
}

}  // namespace

Encoder::Encoder(ImageShape shape, Decoder* source, const ImageEncoding& encoding) {
  jpeg_create_compress(&state);
  if (source != nullptr) jpeg_copy_critical_parameters(&source->state, &state);
  state.image_width = shape.width;
  state.input_components = static_cast<int>(shape.channels);
  state.in_color_space = shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  if (source != nullptr) {
    state.write_JFIF_header = state.write_Adobe_marker = FALSE;  // The input's own are kept.
    state.arith_code = source->state.arith_code;
    keep_divisors_in_range();
    if (source->state.progressive_mode != 0) jpeg_simple_progression(&state);
  } else {
    jpeg_set_defaults(&state);
    state.comp_info[0].h_samp_factor = state.comp_info[0].v_samp_factor = 1;
  }
  if (source == nullptr || encoding.quality) {
    jpeg_set_quality(&state, encoding.quality.value_or(default_quality), TRUE);
    const bool has_chroma = state.jpeg_color_space == JCS_YCbCr;
    for (int k = 0; k < state.num_components; ++k)
      state.comp_info[k].quant_tbl_no = has_chroma && k > 0 ? 1 : 0;
  }
  state.optimize_coding =
      encoding.compression == Compression::small && state.arith_code == 0 ? TRUE : FALSE;
  state.image_height = shape.height;
  state.restart_interval = source != nullptr ? source->restart_interval() : 0;
  plan_bands();
}

/// libjpeg divides by eight times each step, in 16 bits, and does not check for zero.
void Encoder::keep_divisors_in_range() {
  for (JQUANT_TBL* table : state.quant_tbl_ptrs) {
    if (table == nullptr) continue;
    for (UINT16& step : table->quantval) step = std::clamp<UINT16>(step, 1, 4095);
  }
}

void Encoder::plan_bands() {
  constexpr std::size_t band_units = 1 << 13;
  constexpr std::size_t worth_splitting = 8 << 20;
  // Bands must all have the same tables, and a single scan.
  if (state.optimize_coding != 0 || state.num_scans != 0 || state.arith_code != 0 ||
      std::size_t{state.image_width} * state.image_height < worth_splitting ||
      state.image_height > JPEG_MAX_DIMENSION)
    return;
  int blocks_across = 1;
  int blocks_down = 1;
  for (int k = 0; state.num_components > 1 && k < state.num_components; ++k) {
    blocks_across = std::max(blocks_across, state.comp_info[k].h_samp_factor);
    blocks_down = std::max(blocks_down, state.comp_info[k].v_samp_factor);
  }
  const std::size_t across =
      divide_up(state.image_width, static_cast<std::size_t>(DCTSIZE * blocks_across));
  // Restart markers count to eight, and each band counts from the start.
  const std::size_t cycle = std::size_t{8} * state.restart_interval;
  const std::size_t step = cycle == 0 ? 1 : cycle / std::gcd(cycle, across);
  const std::size_t down = divide_up(band_units, across * step) * step;
  if (cycle == 0) state.restart_interval = static_cast<unsigned>(across * down);
  band_rows_ = down * static_cast<std::size_t>(DCTSIZE * blocks_down);
  intervals_in_band_ = across * down / state.restart_interval;
}

void Encoder::start(std::size_t rows, std::size_t size) {
  constexpr std::size_t header_size = 2048;
  destination_.buffer = Buffer(size + header_size);
  destination_.next_output_byte = destination_.buffer.data();
  destination_.free_in_buffer = destination_.buffer.size();
  destination_.init_destination = destination_.term_destination = [](j_compress_ptr) {};
  destination_.empty_output_buffer = [](j_compress_ptr full) -> boolean {
    auto& self = *static_cast<Destination*>(full->dest);
    self.free_in_buffer = self.buffer.size();
    self.buffer.resize(2 * self.free_in_buffer);
    self.next_output_byte = self.buffer.data() + self.free_in_buffer;
    return TRUE;
  };
  state.dest = &destination_;
  state.image_height = static_cast<JDIMENSION>(rows);
  jpeg_start_compress(&state, TRUE);
}

void Encoder::write(const Pixels& pixels, std::size_t first, std::size_t count) {
  std::vector<JSAMPROW> rows = row_pointers(pixels, first, count);
  jpeg_write_scanlines(&state, rows.data(), static_cast<JDIMENSION>(count));
}

Buffer Encoder::finish() {
  jpeg_finish_compress(&state);
  return take_output();
}

Buffer Encoder::header() {
  // Otherwise libjpeg would write nothing until it had seen the whole image.
  state.optimize_coding = FALSE;
  state.scan_info = nullptr;
  start(state.image_height, 0);
  jpeg_write_scanlines(&state, nullptr, 0);  // The first call writes the headers.
  return take_output();
}

Buffer Encoder::take_output() {
  destination_.buffer.resize(destination_.buffer.size() - destination_.free_in_buffer);
  return std::move(destination_.buffer);
}

Rope without_start_marker(Buffer file) {
  Rope rope;
  rope.refer(rope.keep(std::move(file)).subspan(start_of_image.size()));
  return rope;
}

Rope encode(const Pixels& pixels, Decoder* source, const ImageJob& job) {
  const auto encode_rows = [&](std::size_t first, std::size_t count) {
    Encoder encoder(pixels.shape, source, job.encoding);
    encoder.start(count, count * pixels.row_bytes() / 4);
    encoder.write(pixels, first, count);
    return encoder.finish();
  };
  const std::uint32_t height = pixels.shape.height;
  const Encoder plan(pixels.shape, source, job.encoding);
  if (plan.band_rows() == 0) return without_start_marker(encode_rows(0, height));
  std::vector<Buffer> bands(divide_up(height, plan.band_rows()));
  job.pool.for_ranges(height, plan.band_rows(), [&](std::size_t first, std::size_t count) {
    bands[first / plan.band_rows()] = encode_rows(first, count);
  });
  return join_bands(std::move(bands), height, plan.intervals_in_band());
}

}  // namespace cudakit::jpeg
