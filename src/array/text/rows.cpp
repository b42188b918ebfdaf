#include "array/text/rows.hpp"

#include <algorithm>

namespace cudakit::text {
namespace {

/// A spreadsheet's errors, in any language, start with # too; and so does the heading "#,Name".
bool is_comment(std::string_view line) {
  if (!line.starts_with('#')) return false;
  const std::string_view word = line.substr(0, line.find_first_of(",;|\t"));
  const bool is_error =
      word == "#N/A" || word == "#NV" ||
      ((word.ends_with('!') || word.ends_with('?')) && word.size() > 2 &&
       word.find_first_not_of("#ABCDEFGHIJKLMNOPQRSTUVWXYZ/0!?") == std::string_view::npos);
  return !is_error && line.find_first_of(",;|") != 1;
}

/// "----+----", "|---:|" or "(2 rows)".
bool is_frame(std::string_view line) {
  if (line.starts_with('(') && (line.ends_with(" rows)") || line == "(1 row)")) {
    return line.find_first_not_of("0123456789", 1) == line.find(' ');
  }
  return line.find_first_not_of("-+|: ") == std::string_view::npos &&
         line.find("---") != std::string_view::npos &&
         line.find_first_of("+|") != std::string_view::npos;
}

/// A quote opens only at the start of a cell: elsewhere it is a character, as in 5".
bool ends_inside_quotes(std::string_view line, bool inside) {
  for (std::size_t at = line.find('"'); at != std::string_view::npos; at = line.find('"', at + 1)) {
    const bool starts_cell = at == 0 || borders_a_quote(line[at - 1]);
    inside = !inside && starts_cell;
  }
  return inside;
}

/// Where the first cell of `row` ends.
std::size_t cell_end(std::string_view row, char delimiter) {
  std::size_t at = 0;
  while (at < row.size() && row[at] == ' ') ++at;
  while (at < row.size() && row[at] == '"')
    at = std::min(row.find('"', at + 1), row.size() - 1) + 1;
  while (at < row.size() && (delimiter == blanks ? !is_blank(row[at]) : row[at] != delimiter)) ++at;
  return at;
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view bare_cell(std::string_view cell) {
  cell = trim(cell);
  const bool quoted = cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"');
  return quoted ? trim(cell.substr(1, cell.size() - 2)) : cell;
}

bool has_unclosed_quote(std::string_view row) {
  for (std::size_t at = row.find('"'); at != std::string_view::npos; at = row.find('"', at + 1)) {
    if (at > 0 && !borders_a_quote(row[at - 1])) continue;
    const std::size_t close = row.find('"', at + 1);
    if (close == std::string_view::npos) return true;
    // The quote that opens a cell of a later row does not close this one.
    const bool spans_lines =
        row.substr(at, close - at).find_first_of("\r\n") != std::string_view::npos;
    if (spans_lines && close + 1 < row.size() && !borders_a_quote(row[close + 1])) return true;
    at = close;
  }
  return false;
}

std::string without_doubled_quotes(std::string cell) {
  for (std::size_t at = 0; (at = cell.find("\"\"", at)) != std::string::npos; ++at)
    cell.erase(at, 1);
  return cell;
}

std::string_view take_line(std::string_view& text) {
  std::size_t end = 0;
  while (end < text.size() && text[end] != '\n' && text[end] != '\r') ++end;
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end);
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

std::optional<std::string_view> take_row(std::string_view& text, RowRules rules) {
  std::string_view rest = text;
  const std::string_view first = take_line(rest);
  const std::string_view bare = trim(first);
  const bool empty = bare.empty() || (rules.comments && is_comment(bare)) || is_frame(bare);
  // A quote that never closes must not swallow the rows after it.
  constexpr int most_lines = 100;
  int lines_left = !empty && ends_inside_quotes(first, false) ? most_lines : 0;
  for (std::string_view later = rest; lines_left > 0; --lines_left) {
    if (later.empty() && rules.more_follows) return std::nullopt;
    if (later.empty()) break;
    const std::string_view last = take_line(later);
    if (ends_inside_quotes(last, true)) continue;
    text = later;
    return std::string_view(first.begin(), last.end());
  }
  text = rest;
  return first.substr(0, empty ? 0 : first.size());
}

std::string_view take_filled_row(std::string_view& text, RowRules rules) {
  while (!text.empty()) {
    const std::optional<std::string_view> row = take_row(text, rules);
    if (!row) break;
    if (!row->empty()) return *row;
  }
  return {};
}

void split_row(std::string_view row, char delimiter, Cells& cells) {
  constexpr std::size_t long_row = 1 << 16;  // Growing by steps would take most of its time.
  cells.clear();
  if (row.size() > long_row)
    cells.reserve(static_cast<std::size_t>(std::ranges::count(row, delimiter)) + 1);
  for (bool more = true; more;) {
    if (delimiter == blanks) row = trim(row);
    const std::size_t end = cell_end(row, delimiter);
    cells.push_back(bare_cell(row.substr(0, end)));
    more = end < row.size();
    row.remove_prefix(more ? end + 1 : end);
  }
  if (std::ranges::all_of(cells, &std::string_view::empty)) cells.clear();
}

}  // namespace cudakit::text
