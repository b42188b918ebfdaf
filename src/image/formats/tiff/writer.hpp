#pragma once

#include "base/rope.hpp"
#include "image/formats/tiff/directory.hpp"

namespace cudakit::tiff {

/// Lays out a new file. It refers to the fields' blocks, and copies all else.
Rope write_tree(const std::vector<Directory>& chain, Dialect dialect);

}  // namespace cudakit::tiff
