// A TIFF with new pixels, and all else as it was.
#pragma once

#include <map>
#include <optional>

#include "base/rope.hpp"
#include "image/tiff/document.hpp"
#include "image/tiff/segments.hpp"

namespace cudakit::tiff {

/// A page gets new segments, or a new palette.
struct Change {
  Segments segments{};
  std::optional<Field> palette{};
};

using Changes = std::map<const Page*, Change>;

Rope rewrite(const Document& document, Changes changes, const ImageJob& job);

}  // namespace cudakit::tiff
