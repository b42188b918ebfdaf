// The cores' own JPEG codec, judged by libjpeg-turbo.
#pragma once

#include <string>

#include "base/buffer.hpp"
#include "base/threads/thread_pool.hpp"

namespace cudakit::test {

struct Comparison {
  std::string difference;  ///< The first way through the codec whose result is not libjpeg-turbo's.
  bool was_fused = false;  ///< Otherwise a part of the work was left to libjpeg-turbo anyway.
};

/// Compares pixels, warnings, errors and the bytes of the brightened file: in strips, and in bands
/// on the pool's threads. Larger images are passed over.
Comparison compare_with_libjpeg(Bytes file, std::uint64_t most_pixels, ThreadPool& pool);

}  // namespace cudakit::test
