// One frame's way through the CPU's codec, in each direction.
#pragma once

#include "image/formats/png/document.hpp"
#include "image/job.hpp"

namespace cudakit::png {

constexpr const char* surplus_warning =
    "it has extra image data after the last row, which is ignored";

/// The filtered rows, with the spare bytes after them that unfiltering reads. `has_surplus` says
/// whether the stream went on after the rows.
Buffer inflate_frame(const Frame& frame, bool& has_surplus);
/// Takes what the GPU's decoder takes: a stream that holds the rows and no more.
Pixels decode_frame(const Frame& frame);
/// Takes more data than the rows too, with a warning.
Pixels decode_frame(const Frame& frame, const ImageJob& job);
Rope encode_frame(Pixels pixels, const Layout& layout, const ImageJob& job);

}  // namespace cudakit::png
