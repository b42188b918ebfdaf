// The operations on one thread, in SIMD.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/jobs.hpp"

namespace cudakit::cpu {

/// Returns as Backend::run() does. `bypass_cache` writes floats without first reading the old
/// contents, which pays for a result too large to stay in cache.
std::uint64_t elementwise(const ElementwiseJob& job, bool bypass_cache);

/// At most 2^24 elements, so that the sum's limbs have room for the carries.
Totals reduce(const ReduceJob& job);

/// Of elements [first, first + count). Returns as Backend::run() does.
std::uint64_t weighted_sum(const WeightedJob& job, std::size_t first, std::size_t count);

void count_digits(const DigitJob& job);

void total_lines(const LinesJob& job);

/// Brightens whole pixels, and returns how many samples clipped.
std::uint64_t brighten(const void* in, void* out, std::size_t pixels, unsigned channels,
                       const ToneTable& table);

/// Takes some of a result's tiles through a pixel stage.
void run_tiles(unsigned stage, const pixel::Task& task, unsigned first, unsigned count);

}  // namespace cudakit::cpu
