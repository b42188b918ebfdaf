// libdeflate writes only finished streams. This reopens one, so that streams made on different
// cores can be laid end to end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace cudakit::png {

/// The spare bytes that leave_open() needs after a stream.
constexpr std::size_t joint_room = 8;

/// Unmarks the last block of the sound stream that ends at `end` of `buffer`, and brings it to a
/// byte boundary with an empty stored block. Returns the new end.
std::size_t leave_open(std::span<std::uint8_t> buffer, std::size_t end);

}  // namespace cudakit::png
