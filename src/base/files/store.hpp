#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "base/files/spool.hpp"

namespace cudakit {

/// Bytes that have to be kept: the first of them in memory, and the rest in $TMPDIR.
class Store {
 public:
  /// The most that it holds in memory; 0 for the default.
  explicit Store(std::uint64_t memory);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  void append(Bytes bytes);
  /// Of what has been appended. Threads may call this at once.
  void read(std::uint64_t offset, std::span<std::uint8_t> into) const;

  /// Calls `take` with each part of it, in order.
  template <class Take>
  void for_each_part(const Take& take) const {
    const Buffer part(std::min<std::uint64_t>(size_, 1 << 20));
    for (std::uint64_t at = 0; at < size_; at += part.size()) {
      const std::span bytes = part.span().first(std::min<std::uint64_t>(part.size(), size_ - at));
      read(at, bytes);
      take(bytes);
    }
  }

  /// What each of `count` stores may hold, that are to share `memory`.
  static std::uint64_t share_of(std::uint64_t memory, std::size_t count);

 private:
  std::uint64_t memory_;
  std::uint64_t size_ = 0;
  std::vector<Buffer> pages_;
  std::optional<Spool> spool_;
};

}  // namespace cudakit
