#include "base/buffer.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "base/block_cache.hpp"

namespace cudakit {
namespace {

/// malloc would keep a few such buffers for each thread, beyond any budget.
constexpr std::size_t smallest_block = huge_page / 2;

}  // namespace

Buffer::Buffer(std::size_t size) : size_(size) {
  if (size >= smallest_block) {
    const std::span block = take_block(size);
    data_ = {block.data(), Free{block.size()}};
  } else {
    data_.reset(static_cast<std::uint8_t*>(std::malloc(std::max<std::size_t>(size, 1))));
    if (!data_) throw std::bad_alloc();
  }
}

void Buffer::Free::operator()(std::uint8_t* data) const {
  block_size == 0 ? std::free(data) : give_back_block({data, block_size});
}

std::size_t Buffer::footprint(std::size_t size) {
  return size < smallest_block ? size : (size + huge_page - 1) / huge_page * huge_page;
}

Buffer Buffer::copy_of(Bytes bytes) {
  Buffer copy(bytes.size());
  std::copy_n(bytes.data(), bytes.size(), copy.data());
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
