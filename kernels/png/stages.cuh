// The PNG codec's kernels, in the order in which they run. Each takes a png::Wave.
#pragma once

#include <array>

#include "core/png/wave.hpp"

namespace cudakit::kernels {

struct PngKernel {
  const char* name;
  const void* entry;
  unsigned threads;
  unsigned (*blocks)(const png::Wave&);
};

constexpr std::size_t png_stages = 5;
constexpr std::size_t deflate_stage = 3;

std::array<PngKernel, png_stages> png_kernels();

}  // namespace cudakit::kernels
