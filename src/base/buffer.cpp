#include "base/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace cudakit {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t page = 4096;
constexpr std::size_t huge_page = std::size_t{2} << 20;

}  // namespace

Buffer::Buffer(std::size_t size) : size_(size) {
  const bool huge = size >= huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? page : cache_line, std::max<std::size_t>(size, 1)) != 0) {
    throw std::bad_alloc();
  }
  data_.reset(static_cast<std::uint8_t*>(memory));
  // Faulting in small pages costs more than any of the kernels that then run on them.
  if (huge) madvise(memory, size, MADV_HUGEPAGE);
}

Buffer Buffer::copy_of(Bytes bytes) {
  Buffer copy(bytes.size());
  std::ranges::copy(bytes, copy.data());
  return copy;
}

void Buffer::resize(std::size_t size) {
  if (size > size_) {
    Buffer larger(size);
    std::copy_n(data(), size_, larger.data());
    data_ = std::move(larger.data_);
  }
  size_ = size;
}

}  // namespace cudakit
