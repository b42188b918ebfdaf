#include "array/text/dialect.hpp"

#include <algorithm>

namespace cudakit::text {
namespace {

std::size_t width_of(std::string_view row, char delimiter) {
  Cells cells;
  split_row(row, delimiter, cells);
  return cells.size();
}

/// For rows that end with one whose comma is inside what could be a single number.
bool commas_part_cells(std::string_view text, const std::vector<std::string_view>& rows) {
  const std::size_t width = width_of(rows.back(), ',');
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
    if (width_of(*row, ',') == 0) continue;
    // A header, or a row that cannot be one number, settles it.
    if (!could_be_number(*row)) return width_of(*row, ',') > 1;
    if (width_of(*row, ',') != width) return false;
  }
  fail_at(text, rows.back(),
          "is one number or several; give --delimiter , or --decimal , or --thousands ,");
}

}  // namespace

char find_delimiter(std::string_view text, const std::vector<std::string_view>& rows,
                    const TextOptions& options) {
  if (options.delimiter) return *options.delimiter;
  // Titles come first, so the last row is the surest to be data.
  const std::string_view last = rows.back();
  for (const char candidate : {'\t', ';', '|'}) {
    if (width_of(last, candidate) > 1) return candidate;
  }
  const bool comma_is_taken = options.decimal == ',' || options.thousands == ',';
  if (width_of(last, ',') > 1) {
    if (!could_be_number(last) && (!comma_is_taken || width_of(last, blanks) == 1)) return ',';
    if (!comma_is_taken && commas_part_cells(text, rows)) return ',';
  }
  if (options.thousands == ' ') return no_delimiter;
  const bool spaced_thousands =
      width_of(last, blanks) > 1 && std::ranges::all_of(rows, could_be_number);
  if (spaced_thousands)
    fail_at(text, last, "is one number or several; give --delimiter ' ' or --thousands ' '");
  return blanks;
}

Notation find_notation(std::string_view text, const Cells& cells, char delimiter,
                       const TextOptions& options) {
  std::vector<Notation> fitting;
  for (const char thousands : {'\0', ',', '.', ' ', '\''}) {
    for (const char decimal : {'.', ','}) {
      const Notation notation{options.decimal.value_or(decimal),
                              options.thousands.value_or(thousands)};
      if (notation.decimal != notation.thousands) fitting.push_back(notation);
    }
  }
  if (fitting.empty()) fail_usage("--decimal and --thousands must differ");
  for (const std::string_view cell : cells) {
    const auto misreads = [&](Notation notation) { return !parse_number<double>(cell, notation); };
    // A cell that none can read is reported later, with the rest of the rows.
    if (!std::ranges::all_of(fitting, misreads)) std::erase_if(fitting, misreads);
  }
  // 1.234 is taken as programs write it, except beside the semicolons of a European spreadsheet.
  for (const Notation other : fitting) {
    if (other.thousands == '.' && delimiter != ';') continue;
    for (const std::string_view cell : cells) {
      const double first = parse_number<double>(cell, fitting[0]).value_or(0);
      const double second = parse_number<double>(cell, other).value_or(0);
      if (first < second || first > second) {
        fail_at(text, cell,
                fmt::format("is {} or {}; give --decimal or --thousands", first, second));
      }
    }
  }
  return fitting[0];
}

}  // namespace cudakit::text
