#include "array/text/layout.hpp"

#include <algorithm>

#include "array/text/dialect.hpp"
#include "array/text/encoding.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit::text {
namespace {

std::vector<std::string> column_names(const Heading& heading, std::size_t width) {
  std::vector<std::string> names;
  for (std::size_t c = 0; c < width; ++c) {
    const bool named = heading.names && c < heading.names->size();
    names.push_back(named ? decode_name((*heading.names)[c]) : std::to_string(c + 1));
  }
  return names;
}

std::string listed(std::vector<std::string> names) {
  constexpr std::size_t most = 100;
  const std::size_t count = names.size();
  names.resize(std::min(count, most));
  for (std::string& name : names) name = excerpt(without_doubled_quotes(name));
  if (count > most) names.push_back(fmt::format("and {} more", count - most));
  return join(names, ", ");
}

std::size_t find_column(const Sample& sample, const Heading& heading, const std::string& wanted) {
  std::vector<std::string> names = column_names(heading, sample.width);
  const auto is_wanted = [&](const std::string& name) { return is_called(name, wanted); };
  const auto matches = std::ranges::count_if(names, is_wanted);
  auto number =
      static_cast<std::size_t>(std::ranges::find_if(names, is_wanted) - names.begin()) + 1;
  if (matches == 0) number = parse_number<std::size_t>(wanted, {}).value_or(0);
  if (matches > 1 || number < 1 || number > names.size()) {
    names.resize(sample.filled_width);
    fail("@column {}: {}; the columns are {}", wanted,
         matches > 1 ? "several have that name, so give its number" : "there is no such column",
         listed(names));
  }
  return number - 1;
}

void select_columns(const Sample& sample, const Heading& heading, const std::string& wanted,
                    Layout& layout) {
  layout.width = layout.least_width = sample.filled_width;
  if (!wanted.empty()) {
    layout.first_column = find_column(sample, heading, wanted);
    layout.width = sample.width;
    return;
  }
  // A heading that does not line up with the columns is still no licence to sum them all.
  const bool has_heading = heading.names || (heading.rows > 0 && sample.delimiter == blanks);
  if (has_heading && layout.width > 1) {
    fail("it has several columns ({}); choose one with @column",
         listed(column_names(heading, layout.width)));
  }
  layout.columns = layout.width;
}

/// Loggers write units under the names. Passing over them takes the names too, so the remedy gives
/// all that the names had settled.
void refuse_row_of_units(const Passage& passage, std::span<const Row> rows, const Layout& layout) {
  const auto data = std::ranges::find_if(
      rows, [](const Row& row) { return std::ranges::any_of(row.cells, could_be_number); });
  if (data == rows.begin() || data == rows.end() || has_unclosed_quote(rows[0].text)) return;
  const Cells& units = rows[0].cells;
  const std::size_t column = layout.first_column;
  if (column < units.size() && is_missing(units[column])) return;
  const std::string delimiter = layout.delimiter == blanks ? phrase(" @delimiter space") : "";
  passage.fail_at(rows[0].text,
                  phrase("has no number; mend it, or if it is a row of units, give "
                         "@skip_rows {} @column {} @header no{}",
                         passage.line_of(data->text) - 1, column + 1,
                         layout.delimiter == ',' ? phrase(" @delimiter ,") : delimiter));
}

Cells cells_to_read(std::span<const Row> rows, const Layout& layout) {
  constexpr std::size_t enough = 20'000;
  Cells cells;
  for (const Row& row : rows) {
    const std::size_t end = std::min(layout.first_column + layout.columns, row.cells.size());
    for (std::size_t c = layout.first_column; c < end && cells.size() < enough; ++c)
      cells.push_back(row.cells[c]);
  }
  return cells;
}

}  // namespace

Layout find_layout(const Passage& passage, RowRules rules, const TextOptions& options) {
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
  select_columns(sample, heading, options.column, layout);
  const auto rows = std::span(sample.rows).subspan(heading.rows);
  if (heading.names) refuse_row_of_units(passage, rows, layout);
  layout.notation = find_notation(passage, cells_to_read(rows, layout), layout.delimiter, options);
  return layout;
}

}  // namespace cudakit::text
