// An adjustment that changes no sample leaves a file's bytes alone.
#pragma once

#include "base/rope.hpp"
#include "image/job.hpp"

namespace cudakit {

/// Whether the job would change one of these samples, or asks for them to be compressed harder.
/// Ask before brightening them.
bool needs_encoding(const Pixels& pixels, const ImageJob& job);

inline Rope as_it_is(Bytes file) {
  Rope rope;
  rope.refer(file);
  return rope;
}

}  // namespace cudakit
