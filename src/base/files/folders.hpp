#pragma once

#include <string>

namespace cudakit {

/// With its slash; empty for the current one.
inline std::string folder_of(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

/// The last component.
inline std::string name_in(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

/// cudakit's folder in the one that an XDG variable names, or else in `under_home`. Empty if there
/// is no home either.
std::string user_folder(const char* variable, const char* under_home);

/// With any that are missing above it.
void make_folder(const std::string& folder);

/// A new file survives a power cut only once its folder is on the disk too.
void sync_folder_of(const std::string& path);

}  // namespace cudakit
