// Between an image's unfiltered rows and its filtered ones, each led by its filter's number.
#pragma once

#include "base/rope.hpp"
#include "base/threads/thread_pool.hpp"
#include "image/formats/png/layout.hpp"

namespace cudakit::png {

/// Works in place. `filtered` must be cpu::unfilter_overread bytes longer than the layout's size.
Buffer unfilter(Buffer filtered, const Layout& layout);

/// Unfilters the rows from `first` on, of an image that is not interlaced, into their place in
/// `packed`. Both are followed by cpu::unfilter_overread more bytes.
void unfilter_rows(Bytes filtered, std::size_t first, const Layout& layout, const Buffer& packed);

Buffer filter(const Buffer& packed, const Layout& layout, Compression effort, ThreadPool& pool);

/// Filters and compresses in bands, with cudakit's own deflater. The zlib stream is the same on any
/// number of threads.
Rope compress_rows(const Buffer& packed, const Layout& layout, ThreadPool& pool);

}  // namespace cudakit::png
