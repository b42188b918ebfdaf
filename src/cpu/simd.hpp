// The operations on one thread, in SIMD.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/backend.hpp"

namespace cudakit::cpu {

/// Elements [first, first + count) of a job whose operands are in memory. `bypass_cache` writes
/// without first reading the old contents, which pays for a result too large to stay in cache.
void elementwise(const ElementwiseJob& job, std::size_t first, std::size_t count,
                 bool bypass_cache);

/// At most 2^24 elements, so that the sum's limbs have room for the carries.
Totals reduce(const ReduceJob& job, std::size_t first, std::size_t count);

/// Brightens whole pixels, and returns how many samples clipped.
std::uint64_t brighten(const void* in, void* out, std::size_t pixels, unsigned channels,
                       const ToneTable& table);

}  // namespace cudakit::cpu
