#include "base/files/store.hpp"

#include <algorithm>

namespace cudakit {
namespace {

/// A column of 16 million doubles.
constexpr std::uint64_t default_memory = 128 << 20;
/// The first page grows as it fills, since most stores are small.
constexpr std::size_t page_bytes = 4 << 20;

}  // namespace

Store::Store(std::uint64_t memory) : memory_(share_of(memory, 1)) {}

std::uint64_t Store::share_of(std::uint64_t memory, std::size_t count) {
  return std::max<std::uint64_t>((memory != 0 ? memory : default_memory) / count, 1);
}

void Store::append(Bytes bytes) {
  while (!bytes.empty() && size_ < memory_) {
    const std::size_t at = size_ % page_bytes;
    const std::size_t count =
        std::min<std::uint64_t>({bytes.size(), page_bytes - at, memory_ - size_});
    if (at == 0) pages_.emplace_back(size_ == 0 ? count : page_bytes);
    if (Buffer& page = pages_.back(); page.size() < at + count)
      page.resize(std::min(2 * (at + count), page_bytes));
    std::copy_n(bytes.data(), count, pages_.back().data() + at);
    bytes = bytes.subspan(count);
    size_ += count;
  }
  if (bytes.empty()) return;
  if (!spool_) spool_.emplace();
  spool_->write(bytes);
  size_ += bytes.size();
}

void Store::read(std::uint64_t offset, std::span<std::uint8_t> into) const {
  while (!into.empty() && offset < memory_) {
    const std::size_t at = offset % page_bytes;
    const std::size_t count =
        std::min<std::uint64_t>({into.size(), page_bytes - at, memory_ - offset});
    std::copy_n(pages_[offset / page_bytes].data() + at, count, into.data());
    into = into.subspan(count);
    offset += count;
  }
  if (!into.empty() && spool_) spool_->read(offset - memory_, into);
}

}  // namespace cudakit
