#include <zstd.h>

#include <new>
#include <stdexcept>

#include "base/files/compression.hpp"
#include "base/shared_library.hpp"

namespace cudakit {
namespace {

struct Zstd {
  SharedLibrary library{CUDAKIT_ZSTD_LIBRARY, "zstd", "libzstd1"};
  CUDAKIT_IMPORT(ZSTD_createDCtx);
  CUDAKIT_IMPORT(ZSTD_freeDCtx);
  CUDAKIT_IMPORT(ZSTD_DCtx_setParameter);
  CUDAKIT_IMPORT(ZSTD_decompressStream);
  CUDAKIT_IMPORT(ZSTD_createCCtx);
  CUDAKIT_IMPORT(ZSTD_freeCCtx);
  CUDAKIT_IMPORT(ZSTD_CCtx_setParameter);
  CUDAKIT_IMPORT(ZSTD_compressStream2);
  CUDAKIT_IMPORT(ZSTD_isError);
  CUDAKIT_IMPORT(ZSTD_getErrorName);
};

const Zstd& zstd() {
  static const Zstd library;
  return library;
}

/// Returns whether a frame has ended.
template <class Code>
bool step(Bytes& in, std::span<std::uint8_t>& out, const Code& code) {
  ZSTD_inBuffer from{in.data(), in.size(), 0};
  ZSTD_outBuffer to{out.data(), out.size(), 0};
  const std::size_t left = code(&to, &from);
  if (zstd().ZSTD_isError(left) != 0) throw std::invalid_argument(zstd().ZSTD_getErrorName(left));
  in = in.subspan(from.pos);
  out = out.subspan(to.pos);
  return left == 0;
}

class Decoder final : public Coder {
 public:
  Decoder() {
    constexpr int longest_window_log = 31;  // What zstd's option for long matches can write.
    if (!context_) throw std::bad_alloc();
    zstd().ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, longest_window_log);
  }

  bool advance(Bytes& in, std::span<std::uint8_t>& out, bool /*is_last*/) override {
    return step(in, out, [&](ZSTD_outBuffer* to, ZSTD_inBuffer* from) {
      return zstd().ZSTD_decompressStream(context_.get(), to, from);
    });
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{zstd().ZSTD_createDCtx(),
                                                                zstd().ZSTD_freeDCtx};
};

class Encoder final : public Coder {
 public:
  Encoder() {
    if (!context_) throw std::bad_alloc();
    zstd().ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  bool advance(Bytes& in, std::span<std::uint8_t>& out, bool is_last) override {
    return step(in, out, [&](ZSTD_outBuffer* to, ZSTD_inBuffer* from) {
      return zstd().ZSTD_compressStream2(context_.get(), to, from,
                                         is_last ? ZSTD_e_end : ZSTD_e_continue);
    });
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{zstd().ZSTD_createCCtx(),
                                                                zstd().ZSTD_freeCCtx};
};

}  // namespace

const Compressor zstd_compression{
    "zstd", ".zst", starts_as_zstd,
    []() -> std::unique_ptr<Coder> { return std::make_unique<Decoder>(); },
    []() -> std::unique_ptr<Coder> { return std::make_unique<Encoder>(); }};

}  // namespace cudakit
