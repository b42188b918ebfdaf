// Looks through text in SIMD.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace cudakit::cpu {

/// Which cells are wanted of a table's rows.
struct RowPlan {
  RowPlan() = default;
  RowPlan(char its_delimiter, char never_held, std::size_t its_width,
          std::span<const std::size_t> columns);

  char delimiter = ',';  ///< A run of spaces counts as one.
  char refused = '\n';   ///< No plain row holds it.
  std::size_t width = 0;
  std::vector<std::uint32_t>
      cuts;  ///< The cells whose ends are needed, in order; then one past all.
  std::vector<std::uint32_t> places;  ///< For each wanted cell, how many cuts lie before its own.
};

/// Finds the wanted cells in plain rows: those of one line and the plan's width, whose quotes are
/// closed, and open only where a cell starts. It takes 64 bytes at a time, whatever they hold.
class RowSplitter {
 public:
  /// For the rows before `end`, which follows a line end.
  RowSplitter(const RowPlan& plan, const char* end)
      : plan_(plan), text_end_(end), stride_(plan.cuts.size()) {}

  /// Whether the row that starts there is plain. It is quickest to take rows in order.
  bool go_to(const char* start) {
    if (row_ != end_) row_ += stride_;
    return (row_ != end_ && *row_ == start) || split_from(start);
  }
  /// Of the k-th wanted column, with any quotes and padding.
  [[nodiscard]] std::string_view cell(std::size_t k) const {
    const char* const* bounds = row_ + plan_.places[k];
    return {bounds[0], bounds[1] - 1};
  }
  [[nodiscard]] const char* next_row() const { return row_[stride_]; }

 private:
  bool split_from(const char* start);

  const RowPlan& plan_;
  const char* text_end_;
  std::size_t stride_;
  std::vector<const char*> found_;  ///< For each row its start, then the byte after each cut.
  const char** row_ = nullptr;
  const char** end_ = nullptr;
};

/// In any case. `word` is of small ASCII letters.
bool holds_word(std::string_view text, std::string_view word);

}  // namespace cudakit::cpu
