// The record that lets a batch resume with no file brightened twice. docs/images.md has the format.
#pragma once

#include <compare>
#include <map>
#include <mutex>
#include <string>

#include "base/descriptor.hpp"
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

class Journal {
 public:
  /// Reads the request's journal, and claims its shard. Without one it keeps records for rescue().
  Journal(const ImageFiles& request, const Adjustment& adjustment, bool dry_run);

  /// Why to leave alone the input whose contents are `now`; empty to brighten it. In place, a
  /// record is made just before its file is replaced, so only the file can say whether that
  /// happened.
  [[nodiscard]] std::string why_skip(const std::string& real_output, const Fingerprint& now) const;

  /// In place, this returns only when the record is on the disk.
  void record(const std::string& real_output, const Fingerprint& before, const Fingerprint& after);

  /// Writes the records so far as a new journal.
  void rescue(const std::string& path) const;

 private:
  void load(bool dry_run);
  void read_record(std::string_view line, std::size_t number);
  /// Which a full disk, or another shard's crash, may have left.
  void drop_half_line() const;

  struct Versions {
    Fingerprint before;
    Fingerprint after;
  };

  std::string path_;
  bool in_place_;
  std::string heading_;
  Descriptor file_;
  std::map<std::string, Versions> earlier_;
  std::multimap<Fingerprint, std::string_view> results_;
  std::mutex mutex_;
  std::string unsaved_;
};

}  // namespace cudakit::batch
