#include "array/text/dialect.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "array/text/money.hpp"
#include "array/text/sample.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit::text {
namespace {

std::size_t width_of(std::string_view row, char delimiter) {
  Cells cells;
  split_row(row, delimiter, cells);
  return cells.size();
}

using Rows = std::span<const std::string_view>;

/// How well a delimiter explains the rows.
struct Fit {
  char delimiter = blanks;
  std::size_t width = 1;
  std::size_t rows = 0;  ///< That it parts into `width` cells; 0 where that is one.
  std::string_view last_with_a_number{};
};

/// A wrong delimiter cuts quotes in two, or leaves the right one at the end of a cell.
bool is_miscut(std::string_view cell, char delimiter) {
  const bool after_mark = delimiter == blanks && (cell.ends_with(',') || cell.ends_with(';'));
  return after_mark || std::ranges::count(cell, '"') % 2 == 1;
}

Fit fit_of(Rows rows, char delimiter) {
  struct Votes {
    std::size_t rows = 0;
    std::size_t with_a_number = 0;
    std::string_view last{};
  };
  std::map<std::size_t, Votes> by_width;
  std::size_t width = 1;
  Cells cells;
  for (const std::string_view row : rows) {
    split_row(row, delimiter, cells);
    if (std::ranges::any_of(cells,
                            [&](std::string_view cell) { return is_miscut(cell, delimiter); }))
      continue;
    Votes& votes = by_width[cells.size()];
    ++votes.rows;
    if (std::ranges::none_of(cells, could_be_number)) continue;
    votes.last = row;
    // Titles come first, so a tie goes to the later rows.
    if (++votes.with_a_number >= by_width[width].with_a_number) width = cells.size();
  }
  return {delimiter, width, width > 1 ? by_width[width].rows : 0, by_width[width].last};
}

bool is_all_numbers(const Fit& fit) {
  Cells cells;
  split_row(fit.last_with_a_number, fit.delimiter, cells);
  return std::ranges::all_of(cells, could_be_number);
}

/// For a delimiter that could be inside a single number on every line: whether a header, or a row
/// that cannot be one number, shows that it parts cells.
bool is_confirmed(Rows rows, const Fit& fit) {
  auto row = std::ranges::find_if(rows, could_be_number);
  if (row != rows.begin()) --row;
  return std::any_of(row, rows.end(), [&](std::string_view each) {
    const std::string_view bare = each.substr(0, each.find_last_not_of(fit.delimiter) + 1);
    return (width_of(each, fit.delimiter) == fit.width ||
            width_of(bare, fit.delimiter) == fit.width) &&
           !could_be_number(each);
  });
}

/// Asking for column 2 says that a row is more than one number.
bool has_the_later_column(const Fit& fit, const TextOptions& options) {
  const std::size_t column = numbered_column(options);
  return column > 1 && column <= fit.width;
}

bool commas_part_cells(const Passage& text, Rows rows, const Fit& commas,
                       const TextOptions& options) {
  if (is_confirmed(rows, commas)) return true;
  // A header of one cell, or a number with no comma, shows that there is one column.
  if (std::ranges::any_of(rows,
                          [&](std::string_view row) { return width_of(row, ',') != commas.width; }))
    return false;
  text.fail_at(commas.last_with_a_number,
               phrase("is one number or several; give @delimiter ,{}{}",
                      options.decimal ? "" : phrase(" or @decimal ,"),
                      options.thousands ? "" : phrase(" or @thousands ,")));
}

/// Commas and blanks are found inside numbers and names too, so they need a closer look.
bool prefers_commas(const Passage& text, Rows rows, const Fit& commas, const Fit& spaces,
                    const TextOptions& options) {
  if (commas.rows == 0 || commas.rows < spaces.rows) return false;
  const bool comma_is_taken = options.decimal == ',' || options.thousands == ',';
  if (could_be_number(commas.last_with_a_number)) {
    const bool settled = commas.rows > spaces.rows && has_the_later_column(commas, options);
    return !comma_is_taken && (settled || commas_part_cells(text, rows, commas, options));
  }
  return commas.rows > spaces.rows ||
         (!comma_is_taken && (is_all_numbers(commas) || !is_all_numbers(spaces)));
}

/// With nothing else between the cells: blanks, unless they lie inside the numbers.
char blanks_or_none(const Passage& text, Rows rows, const Fit& spaces, const TextOptions& options) {
  if (options.thousands == ' ') return no_delimiter;
  const Rows data(std::ranges::find_if(rows, could_be_number), rows.end());
  if (!std::ranges::all_of(data, could_be_number)) return blanks;
  const auto has_blanks = [](std::string_view row) { return width_of(row, blanks) > 1; };
  const auto number_in = [](std::string_view row) { return amount_in(trim(row)).number; };
  const auto spaced = std::ranges::find_if(data, has_blanks, number_in);
  // Any blanks then only set off a currency sign.
  if (spaced == data.end()) return std::ranges::any_of(data, has_blanks) ? no_delimiter : blanks;
  const bool settled =
      has_the_later_column(spaces, options) && spaced->find(',') == std::string_view::npos;
  if (!settled && (spaces.rows == 0 || !is_confirmed(rows, spaces))) {
    text.fail_at(*spaced,
                 phrase("is one number or several; give @delimiter ' ' or @thousands ' '"));
  }
  return blanks;
}

/// 1.234 is taken as programs write it, except beside the semicolons of a European spreadsheet, or
/// as an amount in a currency whose users group by points.
bool points_may_group(const Cells& cells, char delimiter) {
  constexpr std::array<std::string_view, 6> currencies{"€", "\x80", "R$", "₺", "₫", "₽"};
  return delimiter == ';' || std::ranges::any_of(cells, [&](std::string_view cell) {
           return std::ranges::count(currencies, amount_in(cell).currency) > 0;
         });
}

}  // namespace

char find_delimiter(const Passage& text, const std::vector<std::string_view>& rows,
                    const TextOptions& options) {
  if (options.delimiter) return *options.delimiter;
  const Fit commas = fit_of(rows, ',');
  const Fit spaces = fit_of(rows, blanks);
  Fit best;
  for (const char candidate : {'\t', ';', '|'}) {
    if (const Fit fit = fit_of(rows, candidate); fit.rows > best.rows) best = fit;
  }
  if (best.rows > 0 && best.rows >= std::max(commas.rows, spaces.rows)) return best.delimiter;
  if (prefers_commas(text, rows, commas, spaces, options)) return ',';

  const std::string_view last = rows.back();
  if (spaces.last_with_a_number.empty()) {  // Perhaps a header, and nothing else.
    for (const char candidate : {'\t', ';', '|', ','}) {
      if (width_of(last, candidate) > 1 && !could_be_number(last)) return candidate;
    }
  }
  return blanks_or_none(text, rows, spaces, options);
}

Notation find_notation(const Passage& text, const Cells& cells, char delimiter,
                       const TextOptions& options) {
  std::vector<Notation> fitting;
  for (const char thousands : {'\0', ',', '.', ' ', '\''}) {
    for (const char decimal : {'.', ','}) {
      const Notation notation{options.decimal.value_or(decimal),
                              options.thousands.value_or(thousands)};
      if (notation.decimal != notation.thousands) fitting.push_back(notation);
    }
  }
  if (fitting.empty()) fail_usage("@decimal and @thousands must differ");
  for (const std::string_view cell : cells) {
    const auto misreads = [&](Notation notation) { return !parse_number<double>(cell, notation); };
    // A cell that none can read is reported later, with the rest of the rows.
    if (!std::ranges::all_of(fitting, misreads)) std::erase_if(fitting, misreads);
  }
  const bool european = points_may_group(cells, delimiter);
  for (const Notation other : fitting) {
    if (other.thousands == '.' && !european) continue;
    for (const std::string_view cell : cells) {
      const double first = parse_number<double>(cell, fitting[0]).value_or(0);
      const double second = parse_number<double>(cell, other).value_or(0);
      if (first < second || first > second) {
        text.fail_at(cell, phrase("is {} or {}; give @decimal or @thousands", first, second));
      }
    }
  }
  fitting[0].point_is_doubtful = european && fitting[0].decimal == '.' &&
                                 std::ranges::count(fitting, '.', &Notation::thousands) > 0;
  return fitting[0];
}

}  // namespace cudakit::text
