#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"

namespace cudakit {

/// A file as a list of parts, so that assembling it copies none of the large ones.
class Rope {
 public:
  /// The bytes must outlive the rope.
  void refer(Bytes bytes) {
    if (bytes.empty()) return;
    size_ += bytes.size();
    parts_.push_back(bytes);
  }

  /// Keeps memory alive for refer(), without adding it.
  Bytes keep(Buffer buffer) { return owned_.emplace_back(std::move(buffer)).span(); }
  void keep(Rope other) {
    for (Buffer& buffer : other.owned_) keep(std::move(buffer));
  }

  void append(Buffer buffer) { refer(keep(std::move(buffer))); }
  void append(std::string_view text) { append(Buffer::copy_of(bytes_of(text))); }
  void append(Rope other) {
    for (const Bytes part : other.parts_) refer(part);
    keep(std::move(other));
  }

  [[nodiscard]] const std::vector<Bytes>& parts() const { return parts_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// The bytes in one piece: where they lie if they are that already, else copied to `storage`.
  Bytes flatten(Buffer& storage) const;
  /// Views of the same bytes, `size` to each but the last.
  [[nodiscard]] std::vector<Rope> cut(std::size_t size) const;

 private:
  std::vector<Bytes> parts_;
  std::vector<Buffer> owned_;
  std::uint64_t size_ = 0;
};

}  // namespace cudakit
