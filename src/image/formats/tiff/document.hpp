#pragma once

#include "image/formats/tiff/page.hpp"
#include "image/formats/tiff/reader.hpp"

namespace cudakit::tiff {

/// A whole TIFF file, checked. Its pages point into its tree.
struct Document {
  explicit Document(Bytes contents);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  Bytes file;
  Tree tree;
  std::vector<Page> pages;
  std::vector<Page> reduced_copies;
  std::vector<Page> masks;

  std::size_t stray_bytes = 0;  ///< What no tag refers to, but for zeros and padding.
  Bytes trailer;                ///< After the last part that a tag refers to.
  bool has_overlaps = false;    ///< Then writing over one part could damage another.
};

/// A JPEG file that a directory points to, as EXIF's thumbnail is; empty if there is none.
Bytes embedded_jpeg(const Directory& directory, Bytes file);

}  // namespace cudakit::tiff
