#include "image/formats/png/zlib_stream.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <memory>
#include <new>

#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "codec/deflate/adler32.hpp"
#include "codec/deflate/format.hpp"
#include "image/formats/png/deflate_joining.hpp"

namespace cudakit::png {
namespace {

constexpr std::size_t piece_bytes = 1 << 19;

template <class State>
State* or_out_of_memory(State* state) {
  if (state == nullptr) throw std::bad_alloc();
  return state;
}

libdeflate_decompressor* decompressor() {
  thread_local const std::unique_ptr<libdeflate_decompressor,
                                     decltype(&libdeflate_free_decompressor)>
      state(or_out_of_memory(libdeflate_alloc_decompressor()), libdeflate_free_decompressor);
  return state.get();
}

template <int Level>
libdeflate_compressor* compressor() {
  thread_local const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)>
      state(or_out_of_memory(libdeflate_alloc_compressor(Level)), libdeflate_free_compressor);
  return state.get();
}

/// A raw deflate stream after `prefix`, in a buffer with room for a joint or a checksum after it.
Buffer deflate_after(std::string_view prefix, Bytes data, Compression effort, std::size_t& end) {
  // Level 8 takes twice as long as level 7, for a file 1% smaller.
  libdeflate_compressor* state = effort == Compression::fast ? compressor<1>() : compressor<7>();
  const std::size_t bound = libdeflate_deflate_compress_bound(state, data.size());
  Buffer piece(prefix.size() + bound + joint_room);
  std::ranges::copy(prefix, piece.data());
  end = prefix.size() + libdeflate_deflate_compress(state, data.data(), data.size(),
                                                    piece.data() + prefix.size(), bound);
  return piece;
}

void require_success(libdeflate_result result) {
  switch (result) {
    case LIBDEFLATE_SUCCESS: return;
    case LIBDEFLATE_SHORT_OUTPUT: fail("the PNG is corrupt: it has too little pixel data");
    case LIBDEFLATE_INSUFFICIENT_SPACE: fail("the PNG is corrupt: it has too much pixel data");
    default:
      fail("the PNG is corrupt: its compressed data is damaged, or fails its Adler-32 check");
  }
}

}  // namespace

void inflate_exactly(const Rope& stream, std::span<std::uint8_t> out) {
  Buffer storage;
  const Bytes in = stream.flatten(storage);
  require_success(libdeflate_zlib_decompress(decompressor(), in.data(), in.size(), out.data(),
                                             out.size(), nullptr));
}

bool inflate_with_surplus(const Rope& stream, std::span<std::uint8_t> out) {
  Buffer storage;
  const Bytes in = stream.flatten(storage);
  std::size_t used = 0;
  const libdeflate_result result = libdeflate_zlib_decompress_ex(
      decompressor(), in.data(), in.size(), out.data(), out.size(), &used, nullptr);
  if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
    require_success(result);
    return used < in.size();
  }
  // Only the whole stream can be held to its checksum. The limit keeps a small file from taking
  // much more memory than its header asked for.
  const Buffer whole(2 * out.size() + (16 << 20));
  std::size_t size = 0;
  require_success(libdeflate_zlib_decompress(decompressor(), in.data(), in.size(), whole.data(),
                                             whole.size(), &size));
  if (size < out.size()) require_success(LIBDEFLATE_SHORT_OUTPUT);
  std::copy_n(whole.data(), out.size(), out.data());
  return true;
}

std::optional<std::string> inflate_up_to(Bytes stream, std::size_t limit) {
  const Buffer out(std::min<std::size_t>(limit, stream.size() * deflate::greatest_ratio));
  std::size_t size = 0;
  if (libdeflate_zlib_decompress(decompressor(), stream.data(), stream.size(), out.data(),
                                 out.size(), &size) != LIBDEFLATE_SUCCESS) {
    return std::nullopt;
  }
  return std::string(text_of(out.span().first(size)));
}

Rope compress(Bytes data, Compression effort, bool in_pieces, ThreadPool& pool) {
  const std::size_t count = in_pieces ? std::max<std::size_t>(data.size() / piece_bytes, 1) : 1;
  const auto part = [&](std::size_t k) {
    return k + 1 < count ? data.subspan(k * piece_bytes, piece_bytes)
                         : data.subspan(k * piece_bytes);
  };
  std::vector<Buffer> pieces(count);
  std::vector<std::uint32_t> sums(count);
  pool.for_each(count, [&](std::size_t k) {
    const std::string_view prefix = k == 0 ? zlib_header : "";
    std::size_t end = 0;
    Buffer piece = deflate_after(prefix, part(k), effort, end);
    piece.resize(k + 1 < count ? leave_open(piece.span(), prefix.size(), end) : end + adler_bytes);
    // Many pieces are held at once, so each gives its spare room back.
    pieces[k] = count > 1 ? Buffer::copy_of(piece.span()) : std::move(piece);
    sums[k] = libdeflate_adler32(1, part(k).data(), part(k).size());
  });

  std::uint32_t adler = 1;
  for (std::size_t k = 0; k < count; ++k) adler = join_adler32(adler, sums[k], part(k).size());
  std::ranges::copy(big_endian(adler, adler_bytes), pieces.back().span().last(adler_bytes).begin());
  Rope stream;
  for (Buffer& piece : pieces) stream.append(std::move(piece));
  return stream;
}

std::size_t estimate_compressed_size(Bytes data) {
  std::size_t end = 0;
  deflate_after("", data, Compression::fast, end);
  return end;
}

}  // namespace cudakit::png
