#include "image/jpeg/decoder.hpp"

#include "base/errors.hpp"

namespace cudakit::jpeg {

Decoder::Decoder(Bytes image) {
  jpeg_create_decompress(&state);
  jpeg_mem_src(&state, image.data(), image.size());
  jpeg_read_header(&state, TRUE);
  restart_interval_ = state.restart_interval;
}

void Decoder::read(const Pixels& rows, const ImageJob& job) {
  if (state.output_scanline == 0) jpeg_start_decompress(&state);
  const std::uint32_t count = rows.shape.height;
  std::vector<JSAMPROW> pointers = row_pointers(rows, 0, count);
  for (JDIMENSION done = 0; done < count;)
    done += jpeg_read_scanlines(&state, &pointers[done], count - done);
  if (state.output_scanline == state.output_height) finish(job);
}

Pixels Decoder::read_all(const ImageJob& job) {
  Pixels pixels = Pixels::allocate(shape(), 8);
  read(pixels, job);
  return pixels;
}

void Decoder::finish(const ImageJob& job) {
  // Reads on to the end, for its errors. jpeg_finish_decompress would also free the tables.
  while (jpeg_input_complete(&state) == 0) jpeg_consume_input(&state);
  // libjpeg says nothing of scans that never came.
  bool lacks_bits = false;
  bool lacks_coefficients = false;
  for (int k = 0; k < state.num_components; ++k) {
    // A component gets its table at its first scan.
    if (state.comp_info[k].quant_table == nullptr)
      fail("the JPEG is cut short: the scans of a colour component are missing");
    if (state.coef_bits == nullptr) continue;
    for (const int missing_bits : state.coef_bits[k]) {
      lacks_bits |= missing_bits != 0;
      lacks_coefficients |= missing_bits < 0;
    }
  }
  // An encoder may leave out the last bits, and says so by ending the image. Arithmetic decoding
  // takes zeros for missing data without a warning, so there too only the end marker can tell.
  if (messages.ran_out() && (lacks_bits || state.arith_code != 0)) fail_as_cut_short();
  if (lacks_coefficients) job.warn("its progressive scans leave out some of the fine detail");
  for (const auto& [code, message] : messages.warnings)
    job.warn(fmt::format("libjpeg-turbo decodes every block, but warns: {}", message));
}

}  // namespace cudakit::jpeg
