#include "base/files/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <filesystem>

#include "base/errors.hpp"
#include "base/files/folders.hpp"
#include "base/files/permissions.hpp"
#include "base/files/temporaries.hpp"
#include "base/text/text.hpp"

namespace cudakit {
namespace {

/// The links in /proc/self/fd stand for open files, whatever names they seem to lead to.
std::optional<int> descriptor_at(const std::filesystem::path& link) {
  std::error_code ignored;
  if (!std::filesystem::equivalent(link.parent_path(), "/proc/self/fd", ignored))
    return std::nullopt;
  return static_cast<int>(std::strtol(link.filename().c_str(), nullptr, 10));
}

bool is_allowed(const std::filesystem::path& path, int access) {
  return faccessat(AT_FDCWD, path.c_str(), access, AT_EACCESS) == 0;
}

}  // namespace

std::string follow_symlinks(const std::string& path) {
  constexpr int longest_chain = 40;
  std::filesystem::path current = path;
  for (int links = 0; links < longest_chain; ++links) {
    std::error_code not_a_link;
    const auto next = std::filesystem::read_symlink(current, not_a_link);
    if (not_a_link || descriptor_at(current)) return current;
    current = current.parent_path() / next;
  }
  fail_system(path, "write", ELOOP);
}

std::optional<int> descriptor_named_by(const std::string& path) {
  if (path == "-") return STDOUT_FILENO;
  const std::string target = follow_symlinks(path);
  std::error_code ignored;
  return std::filesystem::is_symlink(target, ignored) ? descriptor_at(target) : std::nullopt;
}

OutputFile::OutputFile(const std::string& path, Creation creation)
    : name_(path == "-" ? "stdout" : path), creation_(creation) {
  struct stat existing{};
  if (path != "-" &&
      (creation.seen_absent || (lstat(path.c_str(), &existing) != 0 && errno == ENOENT)) &&
      create_nameless())
    return;
  const bool exists = path != "-" && stat(path.c_str(), &existing) == 0;
  const std::optional<int> open_already = descriptor_named_by(path);
  if (open_already || (exists && !S_ISREG(existing.st_mode))) {
    file_ = Descriptor(open_already ? fcntl(*open_already, F_DUPFD_CLOEXEC, 0)
                                    : open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file_) fail_system(name_, "write");
    return;
  }
  // A rename would succeed where cp is refused.
  if (exists && !is_allowed(path, W_OK)) fail_system(name_, "write");
  target_ = follow_symlinks(path);
  // Whoever opened a replacement before it had the old file's permissions could go on reading it.
  const mode_t permissions = exists ? S_IRUSR | S_IWUSR : creation.permissions;
  name_temporary([&](const char* name) {
    file_ = Descriptor(open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions));
    return static_cast<bool>(file_);
  });
  if (exists) copy_permissions(target_, existing, file_.get());
}

// Threads that write to one folder take turns at its lock. A named temporary takes it twice, and
// for far longer than the one link that a nameless file needs. NFS has no such files.
bool OutputFile::create_nameless() {
  static const bool can_link = access("/proc/self/fd", X_OK) == 0;
  if (!can_link) return false;
  file_ = Descriptor(open((folder_of(name_) + ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC,
                          creation_.permissions));
  if (file_) target_ = name_;
  return static_cast<bool>(file_);
}

bool OutputFile::link_as(const char* path) const {
  // The shorter way needs a privilege before Linux 6.10.
  return linkat(file_.get(), "", AT_FDCWD, path, AT_EMPTY_PATH) == 0 ||
         linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", file_.get()).c_str(), AT_FDCWD, path,
                AT_SYMLINK_FOLLOW) == 0;
}

void OutputFile::name_temporary(const std::function<bool(const char*)>& make) {
  static std::atomic<unsigned> serial;
  const auto alive = postpone_removal();
  while (temporary_.empty()) {
    // Not named after the target, whose name may be as long as a name can be.
    const std::string name =
        fmt::format("{}.cudakit-{}-{}.tmp", folder_of(target_), getpid(), serial++);
    if (make(name.c_str())) {
      temporary_ = name;
    } else if (errno != EEXIST) {
      fail_system(name_, "write in its folder");
    }
  }
  note_temporary(temporary_);
}

OutputFile::~OutputFile() {
  if (temporary_.empty()) return;
  unlink(temporary_.c_str());
  forget_temporary(temporary_);
}

void OutputFile::write(Bytes bytes) {
  write_all(file_.get(), bytes, name_);
}

void OutputFile::write(const Rope& rope) {
  constexpr std::size_t worth_a_call = 1 << 14;
  std::string gathered;
  for (const Bytes part : rope.parts()) {
    if (part.size() < worth_a_call) gathered += text_of(part);
    if (part.size() >= worth_a_call || gathered.size() >= 16 * worth_a_call) {
      write(bytes_of(gathered));
      gathered.clear();
    }
    if (part.size() >= worth_a_call) write(part);
  }
  write(bytes_of(gathered));
}

void OutputFile::require_room(std::uint64_t bytes) const {
  struct statvfs system{};
  if (target_.empty() || fstatvfs(file_.get(), &system) != 0 || system.f_blocks == 0) return;
  if (const std::uint64_t room = system.f_bfree * system.f_frsize; bytes > room) {
    fail("{}: cannot write: it needs {}, and its file system has {} free", name_,
         format_bytes(static_cast<double>(bytes)), format_bytes(static_cast<double>(room)));
  }
}

void OutputFile::seek(std::uint64_t offset) {
  if (lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET) < 0) fail_system(name_, "write");
}

void OutputFile::set_modified(timespec time) {
  const std::array times{timespec{0, UTIME_OMIT}, time};
  if (!target_.empty() && futimens(file_.get(), times.data()) != 0)
    fail_system(name_, "set its time");
}

void OutputFile::take_permissions_of(const std::string& path, mode_t withheld) {
  struct stat original{};
  if (stat(path.c_str(), &original) != 0) fail_system(path, "read");
  original.st_mode &= ~withheld;
  copy_permissions(path, original, file_.get());
}

void OutputFile::sync() {
  if (!target_.empty() && fsync(file_.get()) != 0) fail_system(name_, "write");
}

bool OutputFile::rename_into_place() const {
  const char* from = temporary_.c_str();
  if (creation_.may_replace) return rename(from, target_.c_str()) == 0;
  if (renameat2(AT_FDCWD, from, AT_FDCWD, target_.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno != EINVAL) return false;
  // NFS has no such rename, so there a look must do.
  if (access(target_.c_str(), F_OK) != 0) return rename(from, target_.c_str()) == 0;
  errno = EEXIST;
  return false;
}

void OutputFile::commit() {
  const bool is_nameless = !target_.empty() && temporary_.empty();
  const bool is_linked = is_nameless && link_as(target_.c_str());
  // A file of that name may have appeared meanwhile, and only a rename replaces it.
  if (is_nameless && !is_linked) name_temporary([&](const char* name) { return link_as(name); });
  // A network file system reports a full disk only here.
  if (close(file_.release()) != 0) {
    const int cause = errno;
    if (is_linked) unlink(target_.c_str());
    fail_system(name_, "write", cause);
  }
  if (temporary_.empty()) return;
  const auto alive = postpone_removal();
  if (!rename_into_place()) fail_system(name_, "write");
  forget_temporary(temporary_);
  temporary_.clear();
}

void check_writable(const std::string& path, bool makes_folders) {
  if (descriptor_named_by(path)) return;
  if (struct stat existing{}; stat(path.c_str(), &existing) == 0) {
    if (S_ISDIR(existing.st_mode)) fail_system(path, "write", EISDIR);
    if (!is_allowed(path, W_OK)) fail_system(path, "write");
    if (!S_ISREG(existing.st_mode)) return;
  }
  std::filesystem::path folder = std::filesystem::path(follow_symlinks(path)).parent_path();
  for (; !is_allowed(folder / ".", W_OK | X_OK); folder = folder.parent_path()) {
    if (errno != ENOENT || !makes_folders || !folder.has_relative_path())
      fail_system(path, "write in its folder");
  }
}

void write_file(const std::string& path, Bytes contents, Creation creation) {
  OutputFile file(path, creation);
  file.write(contents);
  file.commit();
}

void write_all(int fd, Bytes bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail_system(name, "write");
    if (count > 0) bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

bool is_temporary_file(std::string_view path) {
  return path.substr(path.rfind('/') + 1).starts_with(".cudakit-") && path.ends_with(".tmp");
}

}  // namespace cudakit
