// zlib streams on the CPU, through libdeflate.
#pragma once

#include <optional>
#include <string>

#include "base/rope.hpp"
#include "base/threads/thread_pool.hpp"
#include "codec/deflate/adler32.hpp"
#include "cudakit/image.hpp"

namespace cudakit::png {

constexpr std::string_view zlib_header = "\x78\x01";

/// Fails unless the stream is sound, its Adler-32 right, and its contents exactly fill `out`.
void inflate_exactly(const Rope& stream, std::span<std::uint8_t> out);

/// The same, but as libpng does, it takes a stream that goes on after `out` is full. Returns
/// whether it did, or had bytes after its end.
bool inflate_with_surplus(const Rope& stream, std::span<std::uint8_t> out);

/// Nothing if the stream is damaged, or holds more than `limit` bytes.
std::optional<std::string> inflate_up_to(Bytes stream, std::size_t limit);

/// With `in_pieces` every core can take part, for about a fifth more work in all.
Rope compress(Bytes data, Compression effort, bool in_pieces, ThreadPool& pool);

std::size_t estimate_compressed_size(Bytes data);

}  // namespace cudakit::png
