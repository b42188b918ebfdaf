#pragma once

#include "image/formats/tiff/directory.hpp"

namespace cudakit::tiff {

/// The directories of a file, whose bytes they refer to.
struct Tree {
  Dialect dialect{};
  std::vector<Directory> chain{};
  std::vector<Bytes> extents{};          ///< The header, the directories and the long values.
  std::vector<unsigned> damaged_tags{};  ///< Of fields that are left out.
};

/// Fails unless the directory of every image can be read.
Tree read_tree(Bytes file);

/// Only the first directory, and its children. `has_next` tells of a thumbnail's.
Tree read_exif_tree(Bytes exif);

/// Fails unless it is all in the file.
Bytes part_of(Bytes file, std::uint64_t offset, std::uint64_t size, std::string_view what);

}  // namespace cudakit::tiff
