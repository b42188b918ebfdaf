// The record that lets a batch resume with no file brightened twice. docs/images.md has the format.
#pragma once

#include <compare>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/files/descriptor.hpp"
#include "base/rope.hpp"
#include "cudakit/image.hpp"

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

/// A journal's first line, which says what job it serves.
std::string journal_heading(bool in_place, const Correction& correction);

class Journal {
 public:
  /// A file's contents before and after it was brightened.
  struct Versions {
    Fingerprint before;
    Fingerprint after;
    std::optional<double> brightness{};  ///< Before, if other frames depend on it.
  };

  /// Reads the journal, if it exists. With a `claimed` shard, it also opens or makes it for
  /// writing.
  Journal(std::string path, std::string heading, std::optional<Shard> claimed);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// By the output's real path. They are those of earlier runs.
  [[nodiscard]] const std::map<std::string, Versions>& records() const { return records_; }
  /// The record whose result has these contents and this name, or is gone from its place; else
  /// null. The file may have been renamed, or its folder moved or copied, between the runs.
  const Versions* find_result(const std::string& real_output, const Fingerprint& contents);

  /// Lets a journal that was only read be added to, beside whoever has claimed it.
  void open_for_appending();
  [[nodiscard]] bool is_writable() const { return static_cast<bool>(file_); }
  void append(const std::string& record);
  /// Waits until the records are on the disk.
  void sync() const;
  /// Deletes the file, unless another process has claimed it. False if it stays.
  [[nodiscard]] bool remove() const;

 private:
  /// The records whose results have the same contents.
  struct Twins {
    std::vector<std::string_view> paths;
    std::unordered_map<std::string_view, const Versions*> by_name;
    std::optional<const Versions*> gone;
  };

  void load();
  void read_record(std::string_view line, std::size_t number);
  /// Which a full disk, or another shard's crash, may have left.
  void drop_half_line() const;

  std::string path_;
  std::string heading_;
  Descriptor file_;
  std::map<std::string, Versions> records_;
  std::map<Fingerprint, Twins> results_;
  std::mutex mutex_;
};

std::string journal_record(const std::string& real_output, const Journal::Versions& versions);

}  // namespace cudakit::batch
