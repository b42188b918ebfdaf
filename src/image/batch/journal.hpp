// The file that lets a batch resume with no image brightened twice. It lists the results of one
// job by their contents, and any number of processes share it. docs/architecture.md has the format.
#pragma once

#include <compare>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "base/files/descriptor.hpp"
#include "base/rope.hpp"
#include "cudakit/image.hpp"
#include "image/batch/rule.hpp"
#include "image/pixels/choosing/film.hpp"

namespace cudakit::batch {

/// Tells one version of a file from another.
struct Fingerprint {
  std::uint64_t size = 0;
  std::uint32_t crc32 = 0;
  std::uint32_t adler32 = 1;

  Fingerprint() = default;
  explicit Fingerprint(Bytes bytes) { add(bytes); }
  explicit Fingerprint(const Rope& rope) {
    for (const Bytes part : rope.parts()) add(part);
  }
  auto operator<=>(const Fingerprint&) const = default;

 private:
  void add(Bytes bytes);
};

/// Sixteen hexadecimal digits that stand for the text.
std::string digest(std::string_view text);

/// Every option that changes an output, in the words of a journal's first line.
struct Job {
  Job(const ImageFiles& request, const Rule& rule);

  std::string correction;  ///< All that versions 1 and 2 said, as in "in-place auto".
  std::string encoding;    ///< The options that are not at their defaults, each after a space.

  [[nodiscard]] std::string text() const { return correction + encoding; }
};

struct Record {
  std::string path;  ///< Of the output. Empty for a result that has gone from there.
  Fingerprint before{};
  Fingerprint after{};
  std::optional<FrameLight> light{};  ///< Before, if other frames depend on it.

  bool operator<(const Record& other) const {
    return std::tie(path, after, before) < std::tie(other.path, other.after, other.before);
  }
};

/// A lock on one byte of a journal, which other processes heed. It ends with its process too.
class JournalLock {
 public:
  JournalLock() = default;
  JournalLock(int fd, off_t place) : fd_(fd), place_(place) {}
  JournalLock(JournalLock&& other) noexcept { *this = std::move(other); }
  JournalLock& operator=(JournalLock&& other) noexcept;
  ~JournalLock();

 private:
  int fd_ = -1;
  off_t place_ = 0;
};

/// Any thread may use it. Each look at the records first reads what other processes have added.
class Journal {
 public:
  /// Reads the journal, if it exists. With `permissions` it is opened for writing too, and made or
  /// brought to the newest version. Without, what is added is kept in memory alone.
  Journal(std::string path, Job job, std::optional<mode_t> permissions);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// The sole right to work on the file at that path. Nothing while another process has it.
  [[nodiscard]] std::optional<JournalLock> claim(const std::string& real_path) const;
  /// Shows other processes that the batch of that name is running, for as long as the lock lasts.
  [[nodiscard]] JournalLock announce(const std::string& batch) const;
  [[nodiscard]] bool is_running_elsewhere(const std::string& batch) const;

  [[nodiscard]] bool is_empty();
  [[nodiscard]] std::vector<Record> records();
  [[nodiscard]] std::vector<Record> records_at(const std::string& real_path);
  [[nodiscard]] std::optional<Record> find_result(const Fingerprint& result);

  void add(const Record& record) { amend({record}, {}); }
  void amend(const std::vector<Record>& added, const std::vector<Record>& dropped);
  /// Waits until the records are on the disk.
  void sync() const;

  /// No other process reads or writes the journal until `work` has returned.
  void exclusively(const std::function<void()>& work);
  /// If no other process has it open: removes the dropped records from the file, or the file itself
  /// if it has no others and is not `needed`. Call it last, within exclusively().
  void close_and_tidy(bool needed);

 private:
  /// False if the file was replaced meanwhile, and must be opened again.
  bool open_for_writing(mode_t permissions);
  void catch_up();
  void read_new_lines();
  void read_heading(std::string_view line, bool is_whole);
  void read_line(std::string_view line);
  void insert(const Record& record);
  void erase(const Record& record);
  void rewrite() const;

  std::string path_;
  Job job_;
  Descriptor file_;
  bool is_writable_ = false;
  bool has_turn_ = false;
  int version_ = 0;  ///< 0 until the first line has been read.
  std::uint64_t bytes_read_ = 0;
  std::uint64_t lines_read_ = 0;
  std::set<Record> records_;
  std::multimap<Fingerprint, const Record*>
      by_result_;  ///< Equal ones stay in the order they came.
  std::recursive_mutex mutex_;
};

/// A path as one line of text, and back.
std::string escape_path(std::string_view path);
std::string unescape_path(std::string_view escaped);

}  // namespace cudakit::batch
