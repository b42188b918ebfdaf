// The pixel stages, in the order that an image takes them. The CPU, the GPU, --verify and the tests
// all go by this list.
#pragma once

#include "pixel/copies.hpp"
#include "pixel/denoise.hpp"
#include "pixel/resize.hpp"
#include "pixel/shadows.hpp"

namespace cudakit::pixel {

using Stages = kernels::StageList<Shadows, Denoise, Flatten, Resize, Turn, Miniature>;

}  // namespace cudakit::pixel
