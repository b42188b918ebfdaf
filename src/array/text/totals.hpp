// Spreadsheets end a table with a total, and put subtotals in it. Read as values, they would be
// counted twice. They are known by their labels, and by being the sum of the rows above.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "array/text/layout.hpp"

namespace cudakit::text {

/// Of one column's finite values.
struct ColumnSum {
  double total = 0;
  double magnitude = 0;
  std::uint64_t nonzero = 0;

  void add(double value) {
    if (!std::isfinite(value)) return;
    total += value;
    magnitude += std::fabs(value);
    nonzero += value != 0 ? 1 : 0;
  }
  void merge(const ColumnSum& other);
};

/// Of the rows, those that may be totals by their labels: all that surely are, and a few others.
Cells labelled_as_totals(std::string_view rows, char delimiter);

/// Where the last `count` rows that hold anything start; the text's start if it has no more.
std::size_t start_of_last_rows(std::string_view text, std::uint64_t count, RowRules rules);

/// Follows one table, in the order of its rows.
class TotalFinder {
 public:
  /// `precision` is the relative one of the type that the values are read as.
  TotalFinder(const Layout& layout, double precision)
      : layout_(layout), precision_(precision), sums_(layout.columns.size()) {}

  /// Fails if one of the `labelled` rows, none of which is the last, is a subtotal.
  void take(const std::vector<ColumnSum>& sums, std::uint64_t rows, const Cells& labelled,
            const Passage& passage);
  /// The text that was taken, when the passage is about to move past it.
  void remember(std::string_view taken);
  /// Whether the last row is to be left out. Fails if that is in doubt.
  [[nodiscard]] bool is_total(std::string_view last_row, const Passage& passage) const;

 private:
  [[nodiscard]] bool adds_up(const ColumnSum& above, std::string_view cell) const;
  [[nodiscard]] bool closes_a_group(std::string_view row, const Passage& passage) const;

  const Layout& layout_;
  double precision_;
  std::vector<ColumnSum> sums_;
  std::uint64_t rows_ = 0;
  std::size_t doubtful_rows_ = 0;
  std::string earlier_;  ///< The text just before the passage.
};

}  // namespace cudakit::text
