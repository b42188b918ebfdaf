#include "array/text/sample.hpp"

#include <algorithm>
#include <map>

#include "array/text/dialect.hpp"
#include "array/text/numbers.hpp"
#include "base/text/text.hpp"

namespace cudakit::text {
namespace {

/// Cut at its commas, it would pass for a table whose first and last columns are no numbers.
void refuse_json(const Passage& passage, std::string_view first_row) {
  const std::string_view row = trim(first_row);
  if (!row.starts_with('[') && !row.starts_with('{')) return;
  const std::string_view inside = trim(row.substr(1));
  const std::string_view first_value = trim(inside.substr(0, inside.find_first_of(",]")));
  const bool is_list = row[0] == '[' && (row.ends_with(']') || row.ends_with(',')) &&
                       (first_value == "null" || first_value == "true" || first_value == "false" ||
                        could_be_number(first_value));
  if (is_list || inside.empty() || inside.find_first_of("[{\"") == 0)
    passage.fail_at(row, "is JSON, which cudakit cannot read; export the numbers as CSV or .npy");
}

}  // namespace

std::vector<std::string_view> asked_columns(const TextOptions& options) {
  constexpr std::size_t most_commas = 8;  // In one name.
  std::vector<std::string_view> asked;
  if (!options.column.empty()) asked.emplace_back(options.column);
  for (const std::string& list : options.columns) {
    const std::vector<std::string_view> items = split(list, ',');
    for (std::size_t first = 0; first < items.size(); ++first) {
      for (std::size_t last = first; last < items.size() && last <= first + most_commas; ++last)
        asked.emplace_back(items[first].begin(), items[last].end());
    }
  }
  std::erase(asked, "");
  return asked;
}

std::size_t numbered_column(const TextOptions& options) {
  std::size_t highest = 0;
  for (const std::string_view asked : asked_columns(options))
    highest = std::max(highest, whole_number<std::size_t>(asked).value_or(0));
  return highest;
}

Sample::Sample(const Passage& passage, RowRules rules, const TextOptions& options)
    : start(passage.text) {
  TextOptions hinted = options;
  std::vector<std::string_view> texts;
  std::string_view rest = start;
  for (std::string_view row;
       texts.size() < sampled_rows && !(row = take_filled_row(rest, rules)).empty();) {
    if (texts.empty() && row.size() == 5 && row.starts_with("sep=")) {  // Excel's hint.
      hinted.delimiter = hinted.delimiter.value_or(row[4]);
      start = rest;
    } else if (!holds_nothing(row)) {
      texts.push_back(row);
    } else if (texts.empty()) {
      start = rest;
    }
  }
  // Rows that are to be left out say nothing of the layout.
  if (!rules.more_follows && take_filled_row(rest, rules).empty())
    texts.resize(texts.size() -
                 std::min<std::uint64_t>(texts.size(), options.skip_last.value_or(0)));
  if (texts.empty()) return;
  if (options.all_columns || !options.delimiter) refuse_json(passage, texts[0]);
  delimiter = find_delimiter(passage, texts, hinted);
  for (const std::string_view row : texts) {
    split_row(row, delimiter, rows.emplace_back(row).cells);
    if (rows.back().cells.empty()) rows.pop_back();
  }
  if (!rows.empty()) measure();
}

void Sample::measure() {
  std::map<std::size_t, std::size_t> votes;
  for (const Row& row : rows) {
    if (std::ranges::any_of(row.cells, could_be_number)) ++votes[row.cells.size()];
  }
  width = rows.back().cells.size();
  for (const auto& [other, count] : std::map(votes)) {
    if (count > votes[width]) width = other;
  }
  numeric.resize(width);
  for (const Row& row : rows) {
    for (std::size_t c = 0; c < width && row.cells.size() == width; ++c) {
      numeric[c] = numeric[c] || could_be_number(row.cells[c]);
      if (!row.cells[c].empty()) filled_width = std::max(filled_width, c + 1);
    }
  }
}

}  // namespace cudakit::text
