// Tells a sheet from a photo, so that a sheet may be replaced, and is not taken for an input.
#pragma once

#include <string>

#include "base/buffer.hpp"

namespace cudakit::sheet {

constexpr const char* why_skipped = "it is a preview sheet";

/// EXIF that names the program.
std::string mark();

bool is_sheet(Bytes file);
/// False too if it cannot be read.
bool is_sheet(const std::string& path);

}  // namespace cudakit::sheet
