#pragma once

#include <sys/types.h>

#include <ctime>
#include <functional>
#include <optional>
#include <string>

#include "base/buffer.hpp"
#include "base/files/descriptor.hpp"
#include "base/rope.hpp"

namespace cudakit {

/// How an output comes to be.
struct Creation {
  mode_t permissions = 0666;  ///< Of a new file, before the umask.
  bool seen_absent = false;   ///< The caller has looked: a second look would wait for the folder.
  bool may_replace = true;    ///< Otherwise commit() fails if the name is taken by then.
};

/// A file that appears whole, at commit(), or not at all. A device, a pipe or "-" (stdout) is
/// written directly. An existing file keeps its permissions, and a symlink is written through.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path, Creation creation = {});
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(Bytes bytes);
  void write(const Rope& rope);
  /// Fails now, not after hours, if the file system cannot take that much.
  void require_room(std::uint64_t bytes) const;
  [[nodiscard]] bool can_go_back() const { return !target_.empty(); }
  /// Of a file that can go back.
  void seek(std::uint64_t offset);
  /// After the last write.
  void set_modified(timespec time);
  /// As they are, but for the bits in `withheld`.
  void take_permissions_of(const std::string& path, mode_t withheld = 0);
  /// Waits until what was written is on the disk.
  void sync();
  void commit();

 private:
  bool create_nameless();
  /// Tries names until `make` has put the file under one, or fails for another cause than EEXIST.
  void name_temporary(const std::function<bool(const char*)>& make);
  bool link_as(const char* path) const;
  [[nodiscard]] bool rename_into_place() const;

  std::string name_;
  Creation creation_;
  std::string target_;     ///< Empty if it is written directly.
  std::string temporary_;  ///< Empty too while the file has no name.
  Descriptor file_;
};

/// For a dry run: fails where OutputFile would, as far as that shows without writing.
/// With `makes_folders`, those that are missing would be made first.
void check_writable(const std::string& path, bool makes_folders = false);

void write_file(const std::string& path, Bytes contents, Creation creation = {});

/// Writes everything, or fails in the name of `name`.
void write_all(int fd, Bytes bytes, const std::string& name);

/// The file that writing to `path` would replace: the end of any chain of symlinks.
std::string follow_symlinks(const std::string& path);

/// For "-", /dev/stdout, /dev/fd/3 and the like.
std::optional<int> descriptor_named_by(const std::string& path);

/// Whether `path` names one of the temporary files, which only SIGKILL or a crash leaves behind.
bool is_temporary_file(std::string_view path);

}  // namespace cudakit
