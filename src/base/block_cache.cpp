#include "base/block_cache.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <new>

namespace cudakit {
namespace {

constexpr std::size_t largest_kept = 128 << 20;

struct Cache {
  std::mutex mutex;
  std::multimap<std::size_t, std::uint8_t*> idle;
  std::size_t idle_bytes = 0;
  std::size_t used_bytes = 0;
  std::size_t most_used = 0;

  void release_down_to(std::size_t bytes) {
    for (; idle_bytes > bytes; idle.erase(idle.begin())) {
      munmap(idle.begin()->second, idle.begin()->first);
      idle_bytes -= idle.begin()->first;
    }
  }
};

Cache& the_cache() {
  static auto& cache = *new Cache;  // Never destroyed: a static Buffer may outlive it.
  return cache;
}

std::span<std::uint8_t> map_block(std::size_t size) {
  // A huge page must be aligned, so map one more and trim both ends.
  void* mapped =
      mmap(nullptr, size + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const std::size_t before = -reinterpret_cast<std::uintptr_t>(mapped) % huge_page;
  std::uint8_t* start = static_cast<std::uint8_t*>(mapped) + before;
  if (before > 0) munmap(mapped, before);
  munmap(start + size, huge_page - before);
  madvise(start, size, MADV_HUGEPAGE);
  return {start, size};
}

}  // namespace

std::span<std::uint8_t> take_block(std::size_t size) {
  if (size > PTRDIFF_MAX) throw std::bad_alloc();
  size = (size + huge_page - 1) / huge_page * huge_page;
  Cache& cache = the_cache();
  const std::scoped_lock lock(cache.mutex);
  std::span<std::uint8_t> block;
  if (const auto fit = cache.idle.lower_bound(size);
      fit != cache.idle.end() && fit->first <= 2 * size) {
    block = {fit->second, fit->first};
    cache.idle_bytes -= fit->first;
    cache.idle.erase(fit);
  } else {
    block = map_block(size);
  }
  cache.used_bytes += block.size();
  cache.most_used = std::max(cache.most_used, cache.used_bytes);
  // Keeping blocks adds at most a quarter to the most memory that was ever needed.
  cache.release_down_to(cache.most_used + cache.most_used / 4 - cache.used_bytes);
  return block;
}

void give_back_block(std::span<std::uint8_t> block) {
  Cache& cache = the_cache();
  const std::scoped_lock lock(cache.mutex);
  cache.used_bytes -= block.size();
  if (block.size() > largest_kept) {
    munmap(block.data(), block.size());
    return;
  }
  cache.idle.emplace(block.size(), block.data());
  cache.idle_bytes += block.size();
}

void release_idle_blocks() {
  Cache& cache = the_cache();
  const std::scoped_lock lock(cache.mutex);
  cache.release_down_to(0);
  cache.most_used = cache.used_bytes;
}

}  // namespace cudakit
