#include "base/rope.hpp"

#include <algorithm>

namespace cudakit {

Bytes Rope::flatten(Buffer& storage) const {
  if (parts_.size() == 1) return parts_[0];
  storage = Buffer(size_);
  std::uint8_t* end = storage.data();
  for (const Bytes part : parts_) end = std::copy_n(part.data(), part.size(), end);
  return storage.span();
}

std::vector<Rope> Rope::cut(std::size_t size) const {
  std::vector<Rope> pieces;
  for (Bytes part : parts_) {
    while (!part.empty()) {
      if (pieces.empty() || pieces.back().size() == size) pieces.emplace_back();
      const std::size_t count = std::min<std::size_t>(part.size(), size - pieces.back().size());
      pieces.back().refer(part.first(count));
      part = part.subspan(count);
    }
  }
  return pieces;
}

}  // namespace cudakit
