#include "image/jpeg/libjpeg.hpp"

#include <algorithm>
#include <cstdio>  // jpeglib.h needs it first.
#include <map>
#include <numeric>

// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "image/jpeg/segments.hpp"

namespace cudakit::jpeg {
namespace {

struct Messages : jpeg_error_mgr {
  std::map<int, std::string> warnings;  ///< The first with each code.

  [[nodiscard]] bool ran_out() const { return warnings.contains(JWRN_JPEG_EOF); }
};

std::string message_of(j_common_ptr state) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  state->err->format_message(state, message.data());
  return message.data();
}

[[noreturn]] void cut_short() {
  fail("the JPEG is cut short: it ends before the end of the image");
}

/// libjpeg's error handler must not return. The exception unwinds through its C frames, which hold
/// nothing but what the destructors here release.
[[noreturn]] void throw_message(j_common_ptr state) {
  if (static_cast<Messages*>(state->err)->ran_out()) cut_short();
  fail("cannot {} the JPEG: {}", state->is_decompressor != 0 ? "decode" : "encode",
       message_of(state));
}

/// Whether libjpeg goes on from this warning with every block's own data.
bool loses_no_block(const jpeg_error_mgr& warning) {
  const int* values = warning.msg_parm.i;
  switch (warning.msg_code) {
    case JWRN_ADOBE_XFORM:
    case JWRN_EXTRANEOUS_DATA:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL:
    case JWRN_JPEG_EOF: return true;  // If a block needs more, another warning follows.
    case JWRN_BOGUS_PROGRESSION: return values[1] != 0;  // Coefficient 0 is the block's mean.
    case JWRN_MUST_RESYNC: {
      // It takes a restart marker far from the expected number for that one, and skips for others.
      const int found = values[0] - JPEG_RST0;
      const int ahead = (found - values[1]) & 7;
      return found >= 0 && found < 8 && ahead >= 3 && ahead <= 5;
    }
    default: return false;
  }
}

void on_message(j_common_ptr state, int level) {
  if (level >= 0) return;
  auto& messages = *static_cast<Messages*>(state->err);
  if (!loses_no_block(messages)) throw_message(state);
  messages.warnings.try_emplace(messages.msg_code, message_of(state));
}

template <class State>
struct Handle {
  Messages errors{};
  State state{};

  Handle() {
    state.err = jpeg_std_error(&errors);
    errors.error_exit = throw_message;
    errors.emit_message = on_message;
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }
};

std::vector<JSAMPROW> row_pointers(const Pixels& pixels, std::size_t first, std::size_t count) {
  std::vector<JSAMPROW> rows(count);
  for (std::size_t y = 0; y < count; ++y) rows[y] = pixels.row(first + y);
  return rows;
}

/// Collects libjpeg's output in a buffer that doubles.
struct Destination : jpeg_destination_mgr {
  Buffer buffer;

  explicit Destination(std::size_t guess) : jpeg_destination_mgr{}, buffer(guess) {
    next_output_byte = buffer.data();
    free_in_buffer = buffer.size();
    init_destination = term_destination = [](j_compress_ptr) {};
    empty_output_buffer = [](j_compress_ptr state) -> boolean {
      auto& self = *static_cast<Destination*>(state->dest);
      self.free_in_buffer = self.buffer.size();
      self.buffer.resize(2 * self.free_in_buffer);
      self.next_output_byte = self.buffer.data() + self.free_in_buffer;
      return TRUE;
    };
  }
};

}  // namespace

class Coding : public Handle<jpeg_decompress_struct> {
 public:
  unsigned restart_interval = 0;  ///< The first scan's.
};

namespace {

class Encoder : Handle<jpeg_compress_struct> {
 public:
  Encoder(const Pixels& pixels, Coding* coding, const ImageEncoding& encoding) : pixels_(pixels) {
    jpeg_create_compress(&state);
    if (coding != nullptr) jpeg_copy_critical_parameters(&coding->state, &state);
    state.image_width = pixels.shape.width;
    state.input_components = static_cast<int>(pixels.shape.channels);
    state.in_color_space = pixels.shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    if (coding != nullptr) {
      state.write_JFIF_header = state.write_Adobe_marker = FALSE;  // The input's own are kept.
      state.arith_code = coding->state.arith_code;
      keep_divisors_in_range();
      if (coding->state.progressive_mode != 0) jpeg_simple_progression(&state);
    } else {
      jpeg_set_defaults(&state);
      state.comp_info[0].h_samp_factor = state.comp_info[0].v_samp_factor = 1;
    }
    if (coding == nullptr || encoding.quality) {
      jpeg_set_quality(&state, encoding.quality.value_or(default_quality), TRUE);
      const bool has_chroma = state.jpeg_color_space == JCS_YCbCr;
      for (int k = 0; k < state.num_components; ++k)
        state.comp_info[k].quant_tbl_no = has_chroma && k > 0 ? 1 : 0;
    }
    state.optimize_coding =
        encoding.compression == Compression::small && state.arith_code == 0 ? TRUE : FALSE;
  }

  /// Whether bands coded apart would all have the same tables and a single scan.
  [[nodiscard]] bool can_work_in_bands() const {
    return state.optimize_coding == 0 && state.num_scans == 0 && state.arith_code == 0;
  }

  /// The pixels that are coded as one unit, across and down.
  [[nodiscard]] std::pair<std::size_t, std::size_t> unit() const {
    int across = 1;
    int down = 1;
    for (int k = 0; state.num_components > 1 && k < state.num_components; ++k) {
      across = std::max(across, state.comp_info[k].h_samp_factor);
      down = std::max(down, state.comp_info[k].v_samp_factor);
    }
    return {DCTSIZE * across, DCTSIZE * down};
  }

  /// A whole JPEG file of those rows.
  Buffer encode(std::size_t first, std::size_t count, std::size_t restart_interval) {
    Destination destination(count * pixels_.row_bytes() / 4 + 4096);
    state.dest = &destination;
    state.image_height = static_cast<JDIMENSION>(count);
    state.restart_interval = static_cast<unsigned>(restart_interval);
    std::vector<JSAMPROW> rows = row_pointers(pixels_, first, count);
    jpeg_start_compress(&state, TRUE);
    jpeg_write_scanlines(&state, rows.data(), state.image_height);
    jpeg_finish_compress(&state);
    state.dest = nullptr;
    destination.buffer.resize(destination.buffer.size() - destination.free_in_buffer);
    return std::move(destination.buffer);
  }

 private:
  /// libjpeg divides by eight times each step, in 16 bits, and does not check for zero.
  void keep_divisors_in_range() {
    for (JQUANT_TBL* table : state.quant_tbl_ptrs) {
      if (table == nullptr) continue;
      for (UINT16& step : table->quantval) step = std::clamp<UINT16>(step, 1, 4095);
    }
  }

  const Pixels& pixels_;
};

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

/// libjpeg says nothing of scans that never came.
void check_scans(const Coding& coding, const ImageJob& job) {
  const jpeg_decompress_struct& state = coding.state;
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
  if (coding.errors.ran_out() && (lacks_bits || state.arith_code != 0)) cut_short();
  if (lacks_coefficients) job.warn("its progressive scans leave out some of the fine detail");
}

}  // namespace

Decoded decode(Bytes image, const ImageJob& job) {
  auto coding = std::make_shared<Coding>();
  jpeg_decompress_struct& state = coding->state;
  jpeg_create_decompress(&state);
  jpeg_mem_src(&state, image.data(), image.size());
  jpeg_read_header(&state, TRUE);
  coding->restart_interval = state.restart_interval;
  jpeg_start_decompress(&state);
  Pixels pixels = Pixels::allocate(
      {state.output_width, state.output_height, static_cast<unsigned>(state.output_components)}, 8);
  std::vector<JSAMPROW> rows = row_pointers(pixels, 0, state.output_height);
  while (state.output_scanline < state.output_height) {
    jpeg_read_scanlines(&state, &rows[state.output_scanline],
                        state.output_height - state.output_scanline);
  }
  // Reads on to the end, for its errors. jpeg_finish_decompress would also free the tables.
  while (jpeg_input_complete(&state) == 0) jpeg_consume_input(&state);
  check_scans(*coding, job);
  for (const auto& [code, message] : coding->errors.warnings)
    job.warn(fmt::format("libjpeg-turbo decodes every block, but warns: {}", message));
  return {std::move(pixels), std::move(coding)};
}

Rope encode(const Pixels& pixels, Coding* coding, const ImageJob& job) {
  constexpr std::size_t band_units = 1 << 13;
  constexpr std::size_t worth_splitting = 8 << 20;
  job.log.warn(loss_warning);
  const std::uint32_t height = pixels.shape.height;
  const std::size_t kept_interval = coding != nullptr ? coding->restart_interval : 0;
  Encoder whole(pixels, coding, job.encoding);
  if (pixels.count() < worth_splitting || height > JPEG_MAX_DIMENSION ||
      !whole.can_work_in_bands()) {
    Rope rope;
    rope.refer(rope.keep(whole.encode(0, height, kept_interval)).subspan(start_of_image.size()));
    return rope;
  }
  const auto [unit_width, unit_height] = whole.unit();
  const std::size_t across = divide_up(pixels.shape.width, unit_width);
  // Restart markers count to eight, and each band counts from the start.
  const std::size_t cycle = 8 * kept_interval;
  const std::size_t step = cycle == 0 ? 1 : cycle / std::gcd(cycle, across);
  const std::size_t down = divide_up(band_units, across * step) * step;
  const std::size_t interval = kept_interval != 0 ? kept_interval : across * down;
  const std::size_t band_rows = down * unit_height;
  std::vector<Buffer> bands(divide_up(height, band_rows));
  job.pool.for_ranges(height, band_rows, [&](std::size_t first, std::size_t count) {
    bands[first / band_rows] = Encoder(pixels, coding, job.encoding).encode(first, count, interval);
  });
  return join_bands(std::move(bands), height, across * down / interval);
}

}  // namespace cudakit::jpeg
