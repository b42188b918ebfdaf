// Data after a JPEG's image: more pictures, a gain map, a motion photo's video. Re-encoding moves
// it. Motion photos count back from the end of the file, so stay right. The Multi-Picture Format
// (MPF) has an index in a segment, which counts forward.
#pragma once

#include <functional>

#include "base/rope.hpp"
#include "image/formats/jpeg/segments.hpp"
#include "image/job.hpp"

namespace cudakit::jpeg {

constexpr std::string_view mpf_label{"MPF\0", 4};

/// What follows the images that the file accounts for, by its index or as a camera's preview.
Bytes unexplained_trailer(const Structure& file);

/// Where the last image of the index ends, counting from the start of the file; 0 if there is none.
std::size_t end_of_indexed_images(const Structure& file);

/// What becomes of a trailer as it moves.
struct TrailerChanges {
  /// Gives each image of the index anew, or nothing to keep it. It is a picture unless it holds
  /// numbers, as a gain map does.
  std::function<std::optional<Rope>(const Structure& image, bool is_picture)> redo;
  bool keeps_other_data = true;
};

/// `head` is the new file up to its coded data, of `coded_size` bytes. The index in it, at
/// `index_at` if it has one, is corrected.
Rope move_trailer(const Structure& file, std::string& head, std::size_t index_at,
                  std::size_t coded_size, const TrailerChanges& changes);

/// For a trailer that moves, but has data that only something unknown points to.
void report_broken_pointers(const Structure& file, const ImageJob& job);

/// For a message, as in "its gain map".
std::string name_trailer(const Structure& file);

/// Whether the trailer has anything but padding and the images of a sound index.
bool has_other_data(const Structure& file);
bool has_sound_index(const Structure& file);

}  // namespace cudakit::jpeg
