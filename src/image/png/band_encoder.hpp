#pragma once

#include <mutex>
#include <optional>

#include "base/thread_pool.hpp"
#include "core/png/codec.hpp"
#include "image/png/layout.hpp"

namespace cudakit::png {

/// Compresses, on the GPU, an image that the CPU has decoded. It goes in bands of rows, so it can
/// be of any size.
class BandEncoder {
 public:
  explicit BandEncoder(Codec& codec) : lane_(codec.open_lane(1)) {}

  /// A zlib stream of the unfiltered rows; nothing for a layout that the GPU does not take.
  std::optional<Rope> encode(const Buffer& packed, const Layout& layout, ThreadPool& pool,
                             Report& report);

 private:
  std::mutex mutex_;
  std::unique_ptr<Lane> lane_;
};

/// Whether the GPU's stages can work on such rows.
bool suits_gpu(const Layout& layout);

/// Downloads an image's deflate data, with the zlib header if it starts a stream, and the checksum
/// `adler` if it ends one.
Buffer fetch_stream(Lane& lane, std::size_t image, const Work& work, std::size_t size,
                    std::uint32_t adler);

/// How many of the first images fit in one wave.
std::size_t count_fitting(std::span<const Work> images, const Lane& lane);

}  // namespace cudakit::png
