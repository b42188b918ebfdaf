#include "base/files/permissions.hpp"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <tuple>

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
  // Only root may give a file away, but its group can often still be kept.
  if (fchown(fd, original.st_uid, original.st_gid) != 0) {
    std::ignore = fchown(fd, static_cast<uid_t>(-1), original.st_gid);
  }
  copy_attributes(original_path, fd);
  fchmod(fd, original.st_mode & ALLPERMS);
}

}  // namespace cudakit
