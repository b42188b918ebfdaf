// A TIFF with new pixels, and all else as it was.
#pragma once

#include <map>

#include "base/rope.hpp"
#include "image/formats/tiff/document.hpp"
#include "image/formats/tiff/segments.hpp"

namespace cudakit::tiff {

/// A page with a palette gets no new segments.
struct Change {
  Segments segments{};
  std::vector<Field> fields{};  ///< Each in place of one of the same size.
};

using Changes = std::map<const Page*, Change>;

Rope rewrite(const Document& document, Changes changes, const ImageJob& job);

/// Of the directory and its children, but for images. Returns whether any changed.
bool edit_fields(Directory& directory, const MetadataEdit& edit);
Rope edit_metadata(Bytes file, const MetadataEdit& edit, const ImageJob& job);

}  // namespace cudakit::tiff
