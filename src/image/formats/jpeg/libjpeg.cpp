#include "image/formats/jpeg/libjpeg.hpp"

#include <array>

#include "base/errors.hpp"

namespace cudakit::jpeg {
namespace {

std::string message_of(j_common_ptr state) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  state->err->format_message(state, message.data());
  return message.data();
}

/// libjpeg's error handler must not return. The exception unwinds through its C frames, which hold
/// nothing but what the destructors here release.
[[noreturn]] void throw_message(j_common_ptr state) {
  if (static_cast<Messages*>(state->err)->ran_out()) fail_as_cut_short();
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
  if (messages.msg_code == JWRN_EXTRANEOUS_DATA)
    messages.skipped_bytes += static_cast<unsigned>(messages.msg_parm.i[0]);
  messages.warnings.try_emplace(messages.msg_code, message_of(state));
}

}  // namespace

Messages::Messages() : jpeg_error_mgr{} {
  jpeg_std_error(this);
  error_exit = throw_message;
  emit_message = on_message;
}

void fail_as_cut_short() {
  fail("the JPEG is cut short: it ends before the end of the image");
}

std::vector<JSAMPROW> row_pointers(const Pixels& pixels, std::size_t first, std::size_t count) {
  std::vector<JSAMPROW> rows(count);
  for (std::size_t y = 0; y < count; ++y) rows[y] = pixels.row(first + y);
  return rows;
}

}  // namespace cudakit::jpeg
