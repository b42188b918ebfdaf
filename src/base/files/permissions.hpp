#pragma once

#include <sys/stat.h>

#include <string>

namespace cudakit {

/// Gives a new file the owner, mode, ACL and other extended attributes of the one that it replaces,
/// as far as this user and this file system allow.
void copy_permissions(const std::string& original_path, const struct stat& original, int fd);

}  // namespace cudakit
