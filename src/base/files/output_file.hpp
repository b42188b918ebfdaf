#pragma once

#include <ctime>
#include <functional>
#include <optional>
#include <string>

#include "base/buffer.hpp"
#include "base/files/descriptor.hpp"
#include "base/rope.hpp"

namespace cudakit {

/// A file that appears whole, at commit(), or not at all. A device, a pipe or "-" (stdout) is
/// written directly. An existing file keeps its permissions, and a symlink is written through.
class OutputFile {
 public:
  /// With `seen_absent`, the caller has looked: a second look would wait for the folder's lock.
  explicit OutputFile(const std::string& path, bool seen_absent = false);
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
  void take_permissions_of(const std::string& path);
  /// Waits until what was written is on the disk.
  void sync();
  void commit();

 private:
  bool create_nameless();
  /// Tries names until `make` has put the file under one, or fails for another cause than EEXIST.
  void name_temporary(const std::function<bool(const char*)>& make);
  bool link_as(const char* path) const;

  std::string name_;
  std::string target_;     ///< Empty if it is written directly.
  std::string temporary_;  ///< Empty too while the file has no name.
  Descriptor file_;
};

/// For a dry run: fails where OutputFile would, as far as that shows without writing.
/// With `makes_folders`, those that are missing would be made first.
void check_writable(const std::string& path, bool makes_folders = false);

void write_file(const std::string& path, Bytes contents);

/// Writes everything, or fails in the name of `name`.
void write_all(int fd, Bytes bytes, const std::string& name);

/// The file that writing to `path` would replace: the end of any chain of symlinks.
std::string follow_symlinks(const std::string& path);

/// For "-", /dev/stdout, /dev/fd/3 and the like.
std::optional<int> descriptor_named_by(const std::string& path);

/// Whether `path` names one of the temporary files, which only SIGKILL or a crash leaves behind.
bool is_temporary_file(std::string_view path);

}  // namespace cudakit
