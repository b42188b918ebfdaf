// The files that the user named, and those of the user's own headers that they include.
#pragma once

#include <deque>
#include <map>

#include "sweep/source/source_outline.hpp"
#include "sweep/sweep.hpp"

namespace cudakit::sweep {

struct SourceFile {
  std::string path;
  std::string text;
  std::string byte_order_mark{};  ///< If the file has one before the text.
  Lexed lexed{};
  SourceOutline outline{};
  /// What is written after each #include, and the file that it leads to.
  std::vector<std::pair<std::string_view, const SourceFile*>> headers{};

  [[nodiscard]] bool holds(std::string_view place) const;
  [[nodiscard]] std::size_t line_of(std::string_view place) const;
  /// It first, and then its headers, however indirect.
  [[nodiscard]] std::vector<const SourceFile*> with_headers() const;
  /// Of all of those. The helpers are its own alone.
  [[nodiscard]] SourceOutline whole_outline() const;
};

class SourceFiles {
 public:
  /// A command has none.
  explicit SourceFiles(const SweepRequest& request);
  SourceFiles(const SourceFiles&) = delete;  // They point to each other.
  SourceFiles& operator=(const SourceFiles&) = delete;

  [[nodiscard]] const std::vector<const SourceFile*>& named() const { return named_; }
  [[nodiscard]] const std::deque<SourceFile>& all() const { return files_; }
  [[nodiscard]] std::vector<Definition> definitions() const;
  /// "a.cu line 12", for a view into one of them.
  [[nodiscard]] std::string describe_place(std::string_view place) const;

 private:
  const SourceFile& open(const std::string& path);
  void follow_includes(SourceFile& file, const std::vector<std::string>& folders);

  std::deque<SourceFile> files_;
  std::vector<const SourceFile*> named_;
  std::map<std::string, const SourceFile*> by_real_path_;
};

/// Each combination of the -D values.
struct Combination {
  std::string name{};  ///< "TILE=16 UNROLL=2".
  std::vector<Setting> settings{};
};

std::vector<Combination> combine(const std::vector<MacroValues>& axes);

}  // namespace cudakit::sweep
