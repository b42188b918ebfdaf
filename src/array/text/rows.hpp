// Text as rows of cells.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace cudakit::text {

/// As a delimiter: any run of spaces and tabs.
constexpr char blanks = ' ';
/// As a delimiter: the whole row is one cell.
constexpr char no_delimiter = '\n';

using Cells = std::vector<std::string_view>;

/// Removes the first line from `text`, whichever way it ends, and returns it.
std::string_view take_line(std::string_view& text);

/// As take_line(), but a quoted cell may hold line ends, and comments and blank lines are passed
/// over. Empty at the end of the text.
std::string_view take_row(std::string_view& text);

/// Without their quotes and surrounding spaces. Empty if every cell is.
void split_row(std::string_view row, char delimiter, Cells& cells);

/// From 1. `part` is a view into `whole`.
std::size_t line_number(std::string_view whole, std::string_view part);

}  // namespace cudakit::text
