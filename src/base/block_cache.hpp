// Memory for large buffers, in huge pages. Every file of a batch needs a few blocks of megabytes,
// and having the kernel clear new ones each time would cost a tenth of the batch, so they are
// reused.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace cudakit {

constexpr std::size_t huge_page = std::size_t{2} << 20;

/// At least `size` bytes. Throws std::bad_alloc.
std::span<std::uint8_t> take_block(std::size_t size);
void give_back_block(std::span<std::uint8_t> block);

/// Returns the idle blocks to the system.
void release_idle_blocks();

}  // namespace cudakit
