// gzip, by ISA-L: libdeflate cannot take a stream in parts, and zlib inflates at half the speed.
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <stdexcept>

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

class Inflater final : public Coder {
 public:
  bool advance(Bytes& in, std::span<std::uint8_t>& out, bool /*is_last*/) override {
    if (is_between_members_) {
      // Tape drives and some writers pad with zeros.
      while (!in.empty() && in[0] == 0) in = in.subspan(1);
      if (in.empty()) return true;
      if (in[0] != 0x1f) throw std::invalid_argument("something else follows it");
      isal().isal_inflate_init(&state_);
      state_.crc_flag = ISAL_GZIP;
    }
    if (const int status = step(isal().isal_inflate, state_, in, out); status < 0) {
      throw std::invalid_argument(status == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong"
                                                                    : "it cannot be decoded");
    }
    is_between_members_ = state_.block_state == ISAL_BLOCK_FINISH;
    return is_between_members_;
  }

 private:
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

const Compressor gzip_compression{
    "gzip", ".gz", [](Bytes start) { return text_of(start).starts_with("\x1f\x8b\x08"); },
    []() -> std::unique_ptr<Coder> { return std::make_unique<Inflater>(); },
    []() -> std::unique_ptr<Coder> { return std::make_unique<Deflater>(); }};

}  // namespace cudakit
