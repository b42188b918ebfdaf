#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cudakit::text {

/// Whole lines of a file. Each `part` below is a view into `text`.
struct Passage {
  std::string_view text;
  std::uint64_t first_line = 1;

  [[nodiscard]] std::uint64_t line_of(std::string_view part) const;
  /// Throws "line N: 'PART' PROBLEM".
  [[noreturn]] void fail_at(std::string_view part, std::string_view problem) const;
};

/// Its start, in UTF-8.
std::string excerpt(std::string_view part);

}  // namespace cudakit::text
