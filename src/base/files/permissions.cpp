#include "base/files/permissions.hpp"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <filesystem>

#include "base/buffer.hpp"
#include "base/text/text.hpp"

namespace cudakit {
namespace {

void copy_attributes(const std::string& path, int fd) {
  fremovexattr(fd, "system.posix_acl_access");  // One that the folder has handed down.
  const Buffer names(XATTR_LIST_MAX);
  const ssize_t length = listxattr(path.c_str(), names.as<char>(), names.size());
  if (length <= 0) return;
  const Buffer value(XATTR_SIZE_MAX);
  for (const std::string_view each :
       split({names.as<char>(), static_cast<std::size_t>(length - 1)}, '\0')) {
    const std::string name(each);
    const ssize_t size = getxattr(path.c_str(), name.c_str(), value.data(), value.size());
    if (size >= 0) fsetxattr(fd, name.c_str(), value.data(), static_cast<std::size_t>(size), 0);
  }
}

}  // namespace

void copy_permissions(const std::string& original_path, const struct stat& original, int fd) {
  mode_t mode = original.st_mode & ALLPERMS;
  // Only root may give a file away, but its group can often still be kept. Another group gets no
  // more than everyone had.
  if (fchown(fd, original.st_uid, original.st_gid) != 0 &&
      fchown(fd, static_cast<uid_t>(-1), original.st_gid) != 0)
    mode &= ~mode_t{S_IRWXG} | (mode & S_IRWXO) << 3;
  copy_attributes(original_path, fd);
  fchmod(fd, mode);
}

mode_t permissions_from(const std::string& path) {
  struct stat status{};
  const bool is_known =
      (path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) == 0;
  return permissions_from(is_known && S_ISREG(status.st_mode) ? status.st_mode : DEFFILEMODE);
}

mode_t hidden_by_folders(const std::string& path, const std::string& copy) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  mode_t hidden = 0;
  const std::string real_copy = fs::weakly_canonical(fs::absolute(copy), ignored);
  for (fs::path folder = fs::weakly_canonical(fs::absolute(path), ignored).parent_path();
       folder.has_relative_path() && !real_copy.starts_with((folder / "").native());
       folder = folder.parent_path()) {
    struct stat status{};
    if (stat(folder.c_str(), &status) != 0) continue;
    if ((status.st_mode & S_IXGRP) == 0) hidden |= S_IRWXG;
    if ((status.st_mode & S_IXOTH) == 0) hidden |= S_IRWXO;
  }
  return hidden;
}

}  // namespace cudakit
