// Text as rows of cells.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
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

constexpr bool borders_a_quote(char character) {
  return std::string_view(",;|\t \"").find(character) != std::string_view::npos;
}

std::string_view trim(std::string_view text);
/// Without its quotes and surrounding spaces.
std::string_view bare_cell(std::string_view cell);

/// Blank, or delimiters alone.
inline bool holds_nothing(std::string_view row) {
  return row.find_first_not_of(",;| \t\"\r\n") == std::string_view::npos;
}

bool has_unclosed_quote(std::string_view row);
constexpr const char* unclosed_quote = "has a quote that is not closed; close it, or remove it";

/// Inside quotes, CSV writes " as "".
std::string without_doubled_quotes(std::string cell);

/// Removes the first line from `text`, whichever way it ends, and returns it.
std::string_view take_line(std::string_view& text);

struct RowRules {
  bool more_follows = false;  ///< The text is not the file's end.
  bool comments = true;
};

/// As take_line(), but a quoted cell may hold line ends, and a comment, a blank line or a database
/// shell's frame is an empty row. Nothing, with `text` left alone, if the row may go on past it.
std::optional<std::string_view> take_row(std::string_view& text, RowRules rules);

/// The next row that is not empty; an empty one if there is none.
std::string_view take_filled_row(std::string_view& text, RowRules rules);

/// Into bare cells. Empty if every cell is.
void split_row(std::string_view row, char delimiter, Cells& cells);

}  // namespace cudakit::text
