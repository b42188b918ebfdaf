// Data after a JPEG's image: more pictures, a gain map, a motion photo's video. Re-encoding moves
// it. Motion photos count back from the end of the file, so stay right. The Multi-Picture Format
// (MPF) has an index in a segment, which counts forward.
#pragma once

#include "base/rope.hpp"
#include "image/formats/jpeg/segments.hpp"
#include "image/job.hpp"

namespace cudakit::jpeg {

constexpr std::string_view mpf_label{"MPF\0", 4};

/// What follows the images that the file accounts for, by its index or as a camera's preview.
Bytes unexplained_trailer(const Structure& file);

/// The trailer, with the further pictures in it brightened. `head` is the new file up to its coded
/// data, of `coded_size` bytes; the index in it, at `index_at` if it has one, is corrected.
Rope move_trailer(const Structure& file, std::string& head, std::size_t index_at,
                  std::size_t coded_size, const ImageJob& job);

}  // namespace cudakit::jpeg
