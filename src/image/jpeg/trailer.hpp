// Data after a JPEG's image: a gain map, a preview, a motion photo's video. Re-encoding moves it.
// Motion photos count back from the end of the file, so stay right; MPF counts forward.
#pragma once

#include <string>

#include "image/jpeg/segments.hpp"

namespace cudakit::jpeg {

struct MovedMetadata {
  std::string segments;  ///< All of them, end to end, to go straight after SOI.
  std::string problem;   ///< Why an offset may now be wrong; empty if none is.
};

/// `coded_size` is the length of what will come between the segments and the trailer. An empty
/// `new_exif` keeps the old.
MovedMetadata move_metadata(const Structure& file, std::string_view new_exif,
                            std::size_t coded_size);

}  // namespace cudakit::jpeg
