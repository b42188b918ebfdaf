// zlib streams on the CPU, through libdeflate and ISA-L.
#pragma once

#include <optional>
#include <string>

#include "base/files/compression.hpp"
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

/// Gives a stream in parts. It fails, with no cause to show, unless the stream is exactly as it
/// should be.
class StreamInflater {
 public:
  explicit StreamInflater(const Rope& stream);

  void fill(std::span<std::uint8_t> out);
  /// Once all of the contents have been taken.
  void finish();

 private:
  bool advance(std::span<std::uint8_t>& out);

  std::unique_ptr<Coder> coder_;
  std::span<const Bytes> parts_;
  Bytes part_;
};

/// Nothing if the stream is damaged, or holds more than `limit` bytes.
std::optional<std::string> inflate_up_to(Bytes stream, std::size_t limit);

/// Deflate blocks that end on a byte.
struct DeflatedPiece {
  Buffer framed;  ///< With room for a stream's header before the blocks, and its checksum after.
  std::uint32_t adler = 1;
  std::size_t size = 0;  ///< Before compression.

  DeflatedPiece() = default;
  DeflatedPiece(Bytes blocks, Bytes contents);
};

/// The last piece, and no other, has the final block.
Rope join_pieces(std::vector<DeflatedPiece> pieces);

/// With `in_pieces` every core can take part, for about a fifth more work in all.
Rope compress(Bytes data, Compression effort, bool in_pieces, ThreadPool& pool);

std::size_t estimate_compressed_size(Bytes data);

}  // namespace cudakit::png
