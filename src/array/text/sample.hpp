// A table's first rows, split into cells.
#pragma once

#include <vector>

#include "array/text/passage.hpp"
#include "array/text/rows.hpp"
#include "cudakit/vector.hpp"

namespace cudakit::text {

constexpr std::size_t sampled_rows = 1000;

struct Row {
  std::string_view text;
  Cells cells{};
};

/// Whatever may be a column that is asked for: each list whole, and every run of its items.
std::vector<std::string_view> asked_columns(const TextOptions& options);
/// The highest that is asked for by number, from 1; 0 if none is.
std::size_t numbered_column(const TextOptions& options);

struct Sample {
  Sample(const Passage& passage, RowRules rules, const TextOptions& options);

  [[nodiscard]] bool is_full(const Row& row) const {
    return row.cells.size() >= filled_width && row.cells.size() <= width;
  }

  std::string_view start;  ///< The passage, after any hint at its delimiter.
  char delimiter = no_delimiter;
  std::vector<Row> rows;
  std::size_t width = 1;         ///< The usual one of a row with numbers.
  std::size_t filled_width = 1;  ///< Without any empty columns at the right.
  std::vector<bool> numeric;     ///< Whether each column holds a number.

 private:
  void measure();
};

}  // namespace cudakit::text
