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

/// A raw deflate stream up to `end`, in a buffer with room for a joint after it.
Buffer deflate_whole(Bytes data, Compression effort, std::size_t& end) {
  // Level 8 takes twice as long as level 7, for a file 1% smaller.
  libdeflate_compressor* state = effort == Compression::fast ? compressor<1>() : compressor<7>();
  const std::size_t bound = libdeflate_deflate_compress_bound(state, data.size());
  Buffer piece(bound + joint_room);
  end = libdeflate_deflate_compress(state, data.data(), data.size(), piece.data(), bound);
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

StreamInflater::StreamInflater(const Rope& stream)
    : coder_(zlib_decoder()), parts_(stream.parts()) {
  constexpr std::uint8_t largest_window = 0x78;  // ISA-L takes any.
  if (parts_.empty() || parts_[0][0] > largest_window) require_success(LIBDEFLATE_BAD_DATA);
}

/// Returns whether the stream has ended.
bool StreamInflater::advance(std::span<std::uint8_t>& out) try {
  if (part_.empty() && !parts_.empty()) {
    part_ = parts_.front();
    parts_ = parts_.subspan(1);
  }
  const std::size_t before = part_.size() + out.size();
  const bool has_ended = coder_->advance(part_, out, parts_.empty());
  if (!has_ended && part_.size() + out.size() == before) require_success(LIBDEFLATE_BAD_DATA);
  return has_ended;
} catch (const std::invalid_argument& error) {
  fail("the PNG is corrupt: {}", error.what());
}

void StreamInflater::fill(std::span<std::uint8_t> out) {
  while (!out.empty()) {
    if (advance(out) && !out.empty()) require_success(LIBDEFLATE_SHORT_OUTPUT);
  }
}

void StreamInflater::finish() {
  std::uint8_t surplus = 0;
  std::span<std::uint8_t> out(&surplus, 1);
  for (bool has_ended = false; !has_ended && !out.empty();) has_ended = advance(out);
  if (out.empty() || !part_.empty() || !parts_.empty())
    require_success(LIBDEFLATE_INSUFFICIENT_SPACE);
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

DeflatedPiece::DeflatedPiece(Bytes blocks, Bytes contents)
    : framed(zlib_header.size() + blocks.size() + adler_bytes),
      adler(libdeflate_adler32(1, contents.data(), contents.size())),
      size(contents.size()) {
  std::ranges::copy(blocks, std::ranges::copy(zlib_header, framed.data()).out);
}

Rope join_pieces(std::vector<DeflatedPiece> pieces) {
  std::uint32_t adler = 1;
  for (const DeflatedPiece& piece : pieces) adler = join_adler32(adler, piece.adler, piece.size);
  std::ranges::copy(big_endian(adler, adler_bytes),
                    pieces.back().framed.span().last(adler_bytes).begin());
  Rope stream;
  for (DeflatedPiece& piece : pieces) {
    const Bytes framed = stream.keep(std::move(piece.framed));
    stream.refer(framed.first(framed.size() - (&piece == &pieces.back() ? 0 : adler_bytes))
                     .subspan(&piece == &pieces.front() ? 0 : zlib_header.size()));
  }
  return stream;
}

Rope compress(Bytes data, Compression effort, bool in_pieces, ThreadPool& pool) {
  const std::size_t count = in_pieces ? std::max<std::size_t>(data.size() / piece_bytes, 1) : 1;
  const auto part = [&](std::size_t k) {
    return k + 1 < count ? data.subspan(k * piece_bytes, piece_bytes)
                         : data.subspan(k * piece_bytes);
  };
  std::vector<DeflatedPiece> pieces(count);
  pool.for_each(count, [&](std::size_t k) {
    std::size_t end = 0;
    const Buffer piece = deflate_whole(part(k), effort, end);
    pieces[k] = {piece.span().first(k + 1 < count ? leave_open(piece.span(), end) : end), part(k)};
  });
  return join_pieces(std::move(pieces));
}

std::size_t estimate_compressed_size(Bytes data) {
  std::size_t end = 0;
  deflate_whole(data, Compression::fast, end);
  return end;
}

}  // namespace cudakit::png
