// gzip and zlib, by ISA-L: libdeflate cannot take a stream in parts, and zlib inflates at half the
// speed.
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>

#include <algorithm>
#include <stdexcept>

#include "base/byte_order.hpp"
#include "base/files/compression.hpp"
#include "base/shared_library.hpp"

namespace cudakit {
namespace {

struct Isal {
  SharedLibrary library{CUDAKIT_ISAL_LIBRARY, "gzip", "libisal2"};
  CUDAKIT_IMPORT(isal_inflate_init);
  CUDAKIT_IMPORT(isal_inflate);
  CUDAKIT_IMPORT(isal_deflate_init);
  CUDAKIT_IMPORT(isal_deflate);
};

const Isal& isal() {
  static const Isal library;
  return library;
}

template <class State>
int step(int (*code)(State*), State& state, Bytes& in, std::span<std::uint8_t>& out) {
  constexpr std::size_t most = 1 << 30;  // It counts in 32 bits.
  const auto offered = static_cast<std::uint32_t>(std::min(in.size(), most));
  const auto room = static_cast<std::uint32_t>(std::min(out.size(), most));
  state.next_in = const_cast<std::uint8_t*>(in.data());
  state.avail_in = offered;
  state.next_out = out.data();
  state.avail_out = room;
  const int status = code(&state);
  in = in.subspan(offered - state.avail_in);
  out = out.subspan(room - state.avail_out);
  return status;
}

/// The length of a member's header (RFC 1952); nothing if it goes on past these bytes. ISA-L's own
/// reader gets the header's CRC wrong where that lies across two calls.
std::optional<std::size_t> header_length(Bytes start) {
  enum Flag : unsigned { has_crc = 2, has_extra = 4, has_name = 8, has_comment = 16 };
  constexpr std::string_view magic = "\x1f\x8b\x08";
  if (!magic.starts_with(text_of(start).substr(0, magic.size())))
    throw std::invalid_argument("something else follows it");
  std::size_t length = 10;
  const unsigned flags = start.size() > 3 ? start[3] : 0;
  if (start.size() < length + ((flags & has_extra) != 0 ? 2 : 0)) return std::nullopt;
  if ((flags & has_extra) != 0) length += 2 + read_little(start, length, 2);
  for (const Flag text : {has_name, has_comment}) {
    if ((flags & text) == 0) continue;
    length = text_of(start).find('\0', length) + 1;
    if (length == 0) return std::nullopt;
  }
  if (start.size() < length + ((flags & has_crc) != 0 ? 2 : 0)) return std::nullopt;
  if ((flags & has_crc) == 0) return length;
  if ((libdeflate_crc32(0, start.data(), length) & 0xffff) != read_little(start, length, 2))
    throw std::invalid_argument("its header's checksum is wrong");
  return length + 2;
}

class ZlibInflater final : public Coder {
 public:
  ZlibInflater() {
    isal().isal_inflate_init(&state_);
    state_.crc_flag = ISAL_ZLIB;
  }

  bool advance(Bytes& in, std::span<std::uint8_t>& out, bool /*is_last*/) override {
    if (step(isal().isal_inflate, state_, in, out) != ISAL_DECOMP_OK)
      throw std::invalid_argument("it cannot be decoded");
    if (state_.block_state != ISAL_BLOCK_FINISH) return false;
    if (state_.read_in_length >= 8) throw std::invalid_argument("something else follows it");
    return true;
  }

 private:
  inflate_state state_;
};

class Inflater final : public Coder {
 public:
  bool advance(Bytes& in, std::span<std::uint8_t>& out, bool /*is_last*/) override {
    if (is_between_members_) {
      // Tape drives and some writers pad with zeros.
      while (header_.empty() && !in.empty() && in[0] == 0) in = in.subspan(1);
      if (!take_header(in)) return header_.empty();
      isal().isal_inflate_init(&state_);
      state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    }
    if (const int status = step(isal().isal_inflate, state_, in, out); status < 0) {
      throw std::invalid_argument(status == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong"
                                                                    : "it cannot be decoded");
    }
    is_between_members_ = state_.block_state == ISAL_BLOCK_FINISH;
    return is_between_members_;
  }

 private:
  /// False if `in` ends first.
  bool take_header(Bytes& in) {
    constexpr std::size_t longest = 1 << 20;
    while (!in.empty()) {
      const std::size_t had = header_.size();
      header_ += text_of(in).substr(0, had + 64);
      const std::optional<std::size_t> length = header_length(bytes_of(header_));
      in = in.subspan(length.value_or(header_.size()) - had);
      if (length) {
        header_.clear();
        return true;
      }
      if (header_.size() > longest) throw std::invalid_argument("its header is over 1 MiB long");
    }
    return false;
  }

  std::string header_;
  inflate_state state_{};
  bool is_between_members_ = true;
};

class Deflater final : public Coder {
 public:
  Deflater() {
    isal().isal_deflate_init(&state_);
    state_.gzip_flag = IGZIP_GZIP;
    state_.level = 2;
    state_.level_buf = scratch_.data();
    state_.level_buf_size = ISAL_DEF_LVL2_DEFAULT;
  }

  bool advance(Bytes& in, std::span<std::uint8_t>& out, bool is_last) override {
    state_.end_of_stream = is_last ? 1 : 0;
    if (step(isal().isal_deflate, state_, in, out) != COMP_OK)
      throw std::runtime_error("the gzip library failed");
    return state_.internal_state.state == ZSTATE_END;
  }

 private:
  isal_zstream state_{};
  Buffer scratch_{ISAL_DEF_LVL2_DEFAULT};
};

}  // namespace

std::unique_ptr<Coder> zlib_decoder() {
  return std::make_unique<ZlibInflater>();
}

const Compressor gzip_compression{
    "gzip", ".gz", starts_as_gzip,
    []() -> std::unique_ptr<Coder> { return std::make_unique<Inflater>(); },
    []() -> std::unique_ptr<Coder> { return std::make_unique<Deflater>(); }};

}  // namespace cudakit
