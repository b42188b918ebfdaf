// The rows of a table whose layout is known, as values.
#pragma once

#include <exception>

#include "array/source.hpp"
#include "array/text/layout.hpp"
#include "array/text/remarks.hpp"

namespace cudakit::text {

struct Table {
  Layout layout;
  DType dtype = DType::f64;
  bool skip_nan = false;  ///< An empty cell is then NaN, or among integers a gap.
  bool quick = true;      ///< Off, every row takes the general path, for tests to compare.
  TextOptions given{};    ///< So that no error advises one of these.
  /// For each column, where its value goes among those of a row.
  std::vector<std::size_t> places = places_in(layout);

  static constexpr std::size_t unread = SIZE_MAX;
  static std::vector<std::size_t> places_in(const Layout& layout);
};

/// A thread's share of a passage: the rows that start in `text`. The last may run on past it.
struct Share {
  std::string_view text;
  const char* stopped_at = nullptr;
  std::uint64_t lines = 0;  ///< Up to there.
  Buffer values{};
  std::size_t count = 0;
  Gaps gaps{};
  Remarks remarks{};
  std::exception_ptr error{};
};

/// Fills in the share from its text. If more follows the passage, it stops before a row that may
/// go on there.
void parse_share(const Table& table, const Passage& passage, RowRules rules, Share& share);

}  // namespace cudakit::text
