// Tells a sheet from a photo, so that one may be replaced and the other not.
#pragma once

#include <string>

namespace cudakit::sheet {

/// EXIF that names the program.
std::string mark();

/// False too if it cannot be read.
bool is_sheet(const std::string& path);

}  // namespace cudakit::sheet
