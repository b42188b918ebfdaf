#include "image/formats/jpeg/encoder.hpp"

#include <algorithm>

#include "image/formats/jpeg/scan_writer.hpp"
#include "image/formats/jpeg/segments.hpp"

namespace cudakit::jpeg {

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
  add_restarts_if_large();
}

/// libjpeg divides by eight times each step, in 16 bits, and does not check for zero.
void Encoder::keep_divisors_in_range() {
  for (JQUANT_TBL* table : state.quant_tbl_ptrs) {
    if (table == nullptr) continue;
    for (UINT16& step : table->quantval) step = std::clamp<UINT16>(step, 1, 4095);
  }
}

/// With restarts, any program can share the decoding among its cores.
void Encoder::add_restarts_if_large() {
  constexpr std::size_t interval = 1 << 13;
  constexpr std::size_t large = 8 << 20;
  if (state.restart_interval != 0 || !has_standard_scan() ||
      std::size_t{state.image_width} * state.image_height < large)
    return;
  const std::size_t across = frame().units_across;
  state.restart_interval = static_cast<unsigned>(across * divide_up(interval, across));
}

void Encoder::start(std::size_t size) {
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
  start(0);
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
  const std::uint32_t height = pixels.shape.height;
  const std::size_t size = height * pixels.row_bytes() / 4;
  Encoder encoder(pixels.shape, source, job.encoding);
  if (!ScanWriter::can_replace(encoder)) {
    encoder.start(size);
    encoder.write(pixels, 0, height);
    return without_start_marker(encoder.finish());
  }
  ScanWriter writer(encoder, size);
  const unsigned band =
      band_size(writer.frame(), job.threads()) * UnitRows(writer.frame()).rows_in_each;
  job.pool.for_ranges(height, band, [&](std::size_t y, std::size_t count) {
    writer.write(pixels.row(y), static_cast<unsigned>(y), static_cast<unsigned>(count),
                 {writer.frame(), 1});
  });
  return writer.finish();
}

}  // namespace cudakit::jpeg
