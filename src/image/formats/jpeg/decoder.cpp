#include "image/formats/jpeg/decoder.hpp"

#include "base/errors.hpp"
#include "image/formats/jpeg/segments.hpp"

namespace cudakit::jpeg {
namespace {

/// Padding is harmless. But zeros in the place of lost data decode as short blocks, and so end the
/// image early, with bytes to spare.
void check_skipped_bytes(Bytes scans, std::size_t count, bool lacks_end, const ImageJob& job) {
  constexpr std::size_t lost_run = 128;
  const std::size_t used = scans.size() - std::min(scans.size(), count);
  if (text_of(scans.first(used)).find(std::string(lost_run, '\0')) != std::string_view::npos)
    fail("the JPEG is corrupt: a part of its image data has been replaced by zeros");
  if (lacks_end) {
    job.drop("the data after its image", "it has no end marker");
  } else if (count_unless_padding(scans.subspan(used)) > most_stray_bytes) {
    job.drop("the data after its last block", "no viewer shows it");
  }
}

}  // namespace

Decoder::Decoder(Bytes image, bool by_libjpeg_alone) : by_libjpeg_alone_(by_libjpeg_alone) {
  jpeg_create_decompress(&state);
  jpeg_mem_src(&state, image.data(), image.size());
  jpeg_read_header(&state, TRUE);
  restart_interval_ = state.restart_interval;
  scans_ = image.last(std::min(state.src->bytes_in_buffer, image.size()));
  messages.skipped_bytes = 0;
}

bool Decoder::can_read_bands() {
  if (!std::exchange(has_started_, true)) {
    jpeg_start_decompress(&state);
    if (!by_libjpeg_alone_) scan_reader_ = ScanReader::of(state);
  }
  return scan_reader_ != nullptr;
}

bool Decoder::read_bands(const ImageJob& job, const std::function<void(Band&)>& visit) try {
  if (!can_read_bands()) return false;
  report_flaws(scan_reader_->for_each_band(job.pool, job.threads(), visit), job);
  return true;
} catch (const IrregularScan&) {
  scan_reader_.reset();
  return false;
}

void Decoder::read(const Pixels& rows, std::uint32_t to, std::uint32_t count, const ImageJob& job) {
  const std::uint32_t first = std::exchange(rows_read_, rows_read_ + count);
  try {
    if (can_read_bands()) {
      if (!band_) band_.emplace(scan_reader_->whole());
      band_->read(first, count, rows.row(to));
      if (rows_read_ == state.output_height) report_flaws(band_->stray_bytes(), job);
      return;
    }
  } catch (const IrregularScan&) {
    band_.reset();
    scan_reader_.reset();
  }
  // After an irregular scan the verdict is libjpeg's, and it must start from the top.
  while (state.output_scanline < first) read_rows(rows, to, 1);
  read_rows(rows, to, count);
  if (rows_read_ == state.output_height) finish(job);
}

void Decoder::read_rows(const Pixels& rows, std::uint32_t to, std::uint32_t count) {
  std::vector<JSAMPROW> pointers = row_pointers(rows, to, count);
  for (JDIMENSION done = 0; done < count;)
    done += jpeg_read_scanlines(&state, &pointers[done], count - done);
}

Pixels Decoder::read_all(const ImageJob& job) {
  Pixels pixels = Pixels::allocate(shape(), 8);
  const auto read_band = [&](Band& band) {
    for (unsigned row = band.first; row < band.end; ++row)
      band.read(band.rows.top_of(row), band.rows.rows_in(row), pixels.row(band.rows.top_of(row)));
  };
  if (!read_bands(job, read_band)) read(pixels, 0, pixels.shape.height, job);
  scan_reader_.reset();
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
    // A table that is defined again after the only scan is not the image's.
    if (state.input_scan_number == 1)
      *state.quant_tbl_ptrs[state.comp_info[k].quant_tbl_no] = *state.comp_info[k].quant_table;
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
  if (messages.skipped_bytes > 0)
    check_skipped_bytes(scans_, messages.skipped_bytes, messages.ran_out(), job);
  report_flaws(0, job);
}

void Decoder::report_flaws(std::size_t stray_bytes, const ImageJob& job) {
  report_stray_bytes(scans_, stray_bytes, job);
  for (const auto& [code, message] : messages.warnings)
    job.warn(fmt::format("libjpeg-turbo decodes every block, but warns: {}", message));
}

void report_stray_bytes(Bytes scan, std::size_t count, const ImageJob& job) {
  constexpr std::size_t look_ahead = 8;  // libjpeg-turbo reads as many, and so never counts them.
  if (count < look_ahead) return;
  check_skipped_bytes(scan, count, false, job);
  job.warn(fmt::format("{} stray bytes follow its last block", count));
}

}  // namespace cudakit::jpeg
