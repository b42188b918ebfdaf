// Files that are compressed whole, with gzip or zstd.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/files/input_file.hpp"
#include "base/threads/task_queue.hpp"

namespace cudakit {

/// A stream's state, in either direction.
class Coder {
 public:
  virtual ~Coder() = default;

  /// Takes what it can from the front of `in`, and moves `out` past what it has filled. `is_last`
  /// says that nothing follows `in`. Returns whether the stream is whole, and all of it given out.
  /// Throws std::invalid_argument, with the cause, on corrupt data.
  virtual bool advance(Bytes& in, std::span<std::uint8_t>& out, bool is_last) = 0;
};

struct Compressor {
  std::string_view name;
  std::string_view extension;
  bool (*starts)(Bytes first_four);
  std::unique_ptr<Coder> (*decoder)();
  std::unique_ptr<Coder> (*encoder)();
};

inline bool starts_as_gzip(Bytes start) {
  return text_of(start).starts_with("\x1f\x8b\x08");
}

/// Any frame that is to be skipped may come first, as one does from pzstd.
inline bool starts_as_zstd(Bytes start) {
  return text_of(start).starts_with("\x28\xb5\x2f\xfd") ||
         (start.size() >= 4 && start[0] >> 4 == 5 && text_of(start).substr(1, 3) == "\x2a\x4d\x18");
}

extern const Compressor gzip_compression;
extern const Compressor zstd_compression;

/// For one zlib stream (RFC 1950). It refuses any bytes after that which it has read.
std::unique_ptr<Coder> zlib_decoder();

/// Null if there is none.
const Compressor* compression_of(InputFile& file);
const Compressor* compression_named_by(std::string_view path);

/// "a.csv" for "a.csv.gz".
std::string_view without_compression(std::string_view path);

/// It reads as a pipe does. The `unpackers`, which files share, keep up to `ahead` bytes ready.
InputFile decompressed(InputFile file, const Compressor& compression, std::size_t ahead,
                       std::shared_ptr<TaskQueue> unpackers);

/// Calls `take` with each part of the output. The stream ends with the call that `is_last`.
void compress(Coder& encoder, Bytes bytes, bool is_last, const std::function<void(Bytes)>& take);

}  // namespace cudakit
