// The rows of a table whose layout is known, as values.
#pragma once

#include <exception>

#include "array/io/source.hpp"
#include "array/text/layout.hpp"
#include "array/text/remarks.hpp"
#include "array/text/totals.hpp"
#include "cpu/text_scan.hpp"

namespace cudakit::text {

struct Table {
  Layout layout;
  DType dtype = DType::f64;
  bool skip_nan = false;  ///< An empty cell is then NaN, or among integers a gap.
  bool quick = true;      ///< Off, every row takes the general path, for tests to compare.
  TextOptions given{};    ///< So that no error advises one of these.
  bool apart = false;
  std::vector<DType> types{};  ///< If any, each column's own, in the room of an f64.
  cpu::RowPlan plan = plan_for(layout);

  [[nodiscard]] std::size_t series_of(std::size_t k) const { return apart ? k : 0; }
  /// One column has no label, and a user who keeps the last row wants every row read.
  [[nodiscard]] bool may_have_totals() const { return layout.width > 1 && given.skip_last != 0; }
  static cpu::RowPlan plan_for(const Layout& layout);
};

/// A thread's share of a passage: the rows that start in `text`. The last may run on past it.
struct Share {
  std::string_view text;
  const char* stopped_at = nullptr;
  std::uint64_t lines = 0;  ///< Up to there.
  Buffer values{};
  std::size_t count = 0;
  Gaps gaps{};
  std::vector<std::size_t> empty_rows{};  ///< The number of values before each.
  Remarks remarks{};
  // If the table may have totals.
  std::vector<ColumnSum> sums{};
  Cells labelled_rows{};
  std::exception_ptr error{};
};

/// Fills in the share from its text. If more follows the passage, it stops before a row that may
/// go on there.
void parse_share(const Table& table, const Passage& passage, RowRules rules, Share& share);

}  // namespace cudakit::text
