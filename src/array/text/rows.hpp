// Text as rows of cells.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace cudakit::text {

/// As a delimiter: any run of spaces and tabs.
constexpr char blanks = ' ';
/// As a delimiter: the whole row is one cell.
constexpr char no_delimiter = '\n';

using Cells = std::vector<std::string_view>;

constexpr bool is_blank(char character) {
  return character == ' ' || character == '\t';
}

/// Removes the first line from `text`, whichever way it ends, and returns it.
std::string_view take_line(std::string_view& text);

/// As take_line(), but a quoted cell may hold line ends, and a comment or a blank line is an empty
/// row. Nothing, with `text` left alone, if `more_follows` it and the row may go on there.
std::optional<std::string_view> take_row(std::string_view& text, bool more_follows);

/// The next row that is not empty; an empty one if there is none.
std::string_view take_filled_row(std::string_view& text, bool more_follows);

/// Without their quotes and surrounding spaces. Empty if every cell is.
void split_row(std::string_view row, char delimiter, Cells& cells);

}  // namespace cudakit::text
