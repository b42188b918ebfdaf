// From the names that were given to the files that they stand for.
#pragma once

#include <string>
#include <vector>

#include "cudakit/image.hpp"

namespace cudakit::batch {

struct Found {
  std::string path;
  std::size_t name_start = 0;  ///< From here on, `path` is the name under --out-dir.
  std::string error{};         ///< For a folder that could not be read.
};

struct Discovery {
  std::vector<Found> files;  ///< Sorted by path.
  std::uint64_t passed_over = 0;
  std::uint64_t subfolders_left = 0;  ///< Which a recursive batch would have entered.
  bool has_folders = false;
};

Discovery discover(const ImageFiles& request);

}  // namespace cudakit::batch
