#pragma once

#include <string>
#include <vector>

namespace cudakit {

using Lines = std::vector<std::string>;

/// A row of a table for scripts. Tabs, line ends and other control characters are escaped.
std::string tab_separated(std::vector<std::string> cells);

/// Columns of text, for a terminal. Control characters in the cells are escaped.
class Table {
 public:
  struct Column {
    std::string title;
    bool to_the_right = true;
  };

  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  /// A row may have fewer cells than there are columns. `tail` follows its last cell as it is.
  void add(const std::vector<std::string>& cells, std::string tail = "");
  /// A column whose cells are all empty is left out.
  [[nodiscard]] Lines lines() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::pair<std::vector<std::string>, std::string>> rows_;
};

}  // namespace cudakit
