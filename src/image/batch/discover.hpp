// From the names that were given to the files that they stand for.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "cudakit/image.hpp"

namespace cudakit::batch {

struct Found {
  std::string path;
  std::size_t name_start = 0;  ///< From here on, `path` is the name under --out-dir.
  std::string error{};         ///< For a folder that could not be read.
  bool is_named = false;       ///< Otherwise it was found in a folder.
};

struct LeftOut {
  std::uint64_t files = 0;
  std::map<std::string_view, std::uint64_t> images{};  ///< Those of them that are, by format.
  std::uint64_t with_suffix = 0;                       ///< Those of them that look like outputs.
  std::set<std::string> backups{};                     ///< The folders of those that are backups.
  std::uint64_t subfolders = 0;  ///< Which a recursive batch would have entered.

  void write_to(Log& log, const ImageFiles& request) const;
};

struct Discovery {
  std::vector<Found> files;  ///< Sorted by path.
  LeftOut left_out;
  std::vector<std::string> named_folders{};
  std::vector<std::string> folders{};  ///< All that were looked in.
};

/// An empty folder of this name marks the files beside it as backups.
constexpr const char* backup_mark = ".cudakit-backups";

/// Is shown the files so far, in no order, once they are many and then each time that they double.
using OnManyFiles = std::function<void(const std::vector<Found>&)>;

Discovery discover(const ImageFiles& request, const OnManyFiles& on_many);

}  // namespace cudakit::batch
