#include "array/text/layout.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "array/text/columns.hpp"
#include "array/text/dialect.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit::text {
namespace {

/// Loggers write units under the names. Passing over them takes the names too, so the remedy gives
/// all that the names had settled.
void refuse_row_of_units(const Passage& passage, std::span<const Row> rows, const Layout& layout) {
  const auto data = std::ranges::find_if(
      rows, [](const Row& row) { return std::ranges::any_of(row.cells, could_be_number); });
  if (data == rows.begin() || data == rows.end() || has_unclosed_quote(rows[0].text)) return;
  const Cells& units = rows[0].cells;
  const std::size_t column = layout.columns[0];
  if (column < units.size() && is_missing(units[column])) return;
  std::vector<std::string> numbers;
  numbers.reserve(layout.columns.size());
  for (const std::size_t each : layout.columns) numbers.push_back(std::to_string(each + 1));
  const std::string delimiter = layout.delimiter == blanks ? phrase(" @delimiter space") : "";
  passage.fail_at(rows[0].text,
                  phrase("has no number; mend it, or if it is a row of units, leave out the "
                         "columns' names and give "
                         "@skip_rows {} @column {} @header no{}",
                         passage.line_of(data->text) - 1, join(numbers, ","),
                         layout.delimiter == ',' ? phrase(" @delimiter ,") : delimiter));
}

Cells cells_to_read(std::span<const Row> rows, std::span<const std::size_t> columns) {
  constexpr std::size_t enough = 20'000;
  Cells cells;
  for (const Row& row : rows) {
    for (const std::size_t column : columns) {
      if (column < row.cells.size() && cells.size() < enough) cells.push_back(row.cells[column]);
    }
  }
  return cells;
}

std::optional<Notation> unless_ambiguous(const Passage& passage, const Cells& cells, char delimiter,
                                         const TextOptions& options) try {
  return find_notation(passage, cells, delimiter, options);
} catch (const Error&) {
  return std::nullopt;
}

/// The chosen columns share a notation, which must not give one of them other values than it has
/// alone.
void check_columns_apart(const Passage& passage, std::span<const Row> rows,
                         const TextOptions& options, Layout& layout) {
  for (std::size_t k = 0; k < layout.columns.size(); ++k) {
    const Cells cells = cells_to_read(rows, {&layout.columns[k], 1});
    const std::optional<Notation> alone =
        unless_ambiguous(passage, cells, layout.delimiter, options);
    if (!alone) {
      layout.notes.push_back(
          {fmt::format("the other columns show that '{}' parts the thousands in {}",
                       layout.notation.thousands, excerpt(layout.names[k])),
           true});
      continue;
    }
    for (const std::string_view cell : cells) {
      const double own = parse_number<double>(cell, *alone).value_or(NAN);
      const double shared = parse_number<double>(cell, layout.notation).value_or(own);
      if (own < shared || own > shared)
        passage.fail_at(
            cell, phrase("is {} or {}; give @decimal or @thousands, or take that column alone", own,
                         shared));
    }
  }
}

}  // namespace

Layout find_layout(const Passage& passage, RowRules rules, const TextOptions& options,
                   const std::vector<std::string>& order) {
  const Sample sample(passage, rules, options);
  Layout layout{.body = sample.start, .delimiter = sample.delimiter};
  const bool has_labels = sample.rows.empty() || (sample.width > 1 && !sample.numeric[0]);
  layout.comments_are_doubtful = has_labels && !options.comments;
  if (sample.rows.empty()) return layout;

  const Heading heading = find_heading(passage, sample, options);
  layout.notes = heading.notes;
  if (heading.rows > 0) {
    layout.body = {sample.rows[heading.rows - 1].text.end(), passage.text.end()};
    take_line(layout.body);
  }
  layout.has_header = heading.names.has_value();
  select_columns(sample, heading, options, layout);
  if (options.all_columns && layout.has_header && order.size() > 1) pair_columns(order, layout);
  const auto rows = std::span(sample.rows).subspan(heading.rows);
  layout.has_labels =
      !rows.empty() && std::ranges::any_of(rows[0].cells, [](std::string_view cell) {
        return !is_missing(cell) && !could_be_number(cell);
      });
  if (heading.names) refuse_row_of_units(passage, rows, layout);
  layout.notation =
      find_notation(passage, cells_to_read(rows, layout.columns), layout.delimiter, options);
  if (layout.names.size() > 1 && layout.notation.thousands != options.thousands.value_or(0))
    check_columns_apart(passage, rows, options, layout);
  return layout;
}

}  // namespace cudakit::text
