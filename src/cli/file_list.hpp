#pragma once

#include <string>
#include <vector>

namespace cudakit::cli {

/// The names in a --files-from list, one a line or separated by NUL.
std::vector<std::string> read_file_list(const std::string& path, bool nul_separated);

}  // namespace cudakit::cli
