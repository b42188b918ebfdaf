// Between a page's strips or tiles and its samples, on as many threads as are free.
#pragma once

#include "image/formats/tiff/page.hpp"
#include "image/job.hpp"

namespace cudakit::tiff {

/// Every channel, interleaved, with the values that are stored.
Pixels decode_segments(const Page& page, Bytes file, ThreadPool& pool);

struct Segments {
  std::vector<Buffer> data{};
  std::string jpeg_tables{};
};

/// With the page's own layout and compression.
Segments encode_segments(Pixels stored, const Page& page, Dialect dialect, const ImageJob& job);

}  // namespace cudakit::tiff
