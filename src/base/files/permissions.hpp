// Keeps what is written from being more readable than what it was made from.
#pragma once

#include <sys/stat.h>

#include <string>

namespace cudakit {

/// Gives a new file the owner, mode, ACL and other extended attributes of the one that it replaces,
/// as far as this user and this file system allow.
void copy_permissions(const std::string& original_path, const struct stat& original, int fd);

/// The permissions for a new file that is made from one of that mode. Its owner can replace it.
constexpr mode_t permissions_from(mode_t input) {
  return (input & DEFFILEMODE) | S_IRUSR | S_IWUSR;
}

/// The same for the file at `path`, or "-". A pipe or a device sets no bounds.
mode_t permissions_from(const std::string& path);

/// The group's bits and the others', where a folder keeps those users from `path` and is not above
/// `copy` too.
mode_t hidden_by_folders(const std::string& path, const std::string& copy);

}  // namespace cudakit
