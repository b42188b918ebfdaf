// A source file as it is given to the compiler: a copy, with other values in it.
#pragma once

#include "sweep/source/source_files.hpp"

namespace cudakit::sweep {

struct Changes {
  /// Each takes the place of the files' own #define or constant, or else is defined at the top.
  std::vector<Setting> macros{};
  /// By where it starts: a stretch of some file's text, and what takes its place.
  std::map<const char*, std::pair<std::string_view, std::string>> edits{};
  auto operator<=>(const Changes&) const = default;
};

struct EditedCopy {
  std::string text;
  /// Copies of the headers that change or lead to one that does, by the names that `text` uses.
  std::map<std::string, std::string> headers;
  /// Those of the originals, in which the copies' other includes are to be found.
  std::vector<std::string> folders;
};

/// A path as the compiler is told it. nvcc writes that into its PTX with no escapes.
std::string name_for_nvcc(std::string_view path);

/// The lines keep their file's name and their numbers, for the compiler's messages.
EditedCopy edited_copy(const SourceFile& file, Changes changes);

}  // namespace cudakit::sweep
