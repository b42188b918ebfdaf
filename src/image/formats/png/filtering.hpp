// Between an image's unfiltered rows and its filtered ones, each led by its filter's number.
#pragma once

#include "base/buffer.hpp"
#include "base/threads/thread_pool.hpp"
#include "image/formats/png/layout.hpp"

namespace cudakit::png {

/// Works in place. `filtered` must be cpu::unfilter_overread bytes longer than the layout's size.
Buffer unfilter(Buffer filtered, const Layout& layout);

Buffer filter(const Buffer& packed, const Layout& layout, Compression effort, ThreadPool& pool);

}  // namespace cudakit::png
