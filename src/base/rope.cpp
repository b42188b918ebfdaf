#include "base/rope.hpp"

#include <algorithm>

namespace cudakit {

Bytes Rope::flatten(Buffer& storage) const {
  if (parts_.size() == 1) return parts_[0];
  storage = Buffer(size_);
  std::uint8_t* end = storage.data();
  for (const Bytes part : parts_) end = std::ranges::copy(part, end).out;
  return storage.span();
}

}  // namespace cudakit
