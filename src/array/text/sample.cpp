#include "array/text/sample.hpp"

#include <algorithm>
#include <map>

#include "array/text/dialect.hpp"
#include "base/text/text.hpp"

namespace cudakit::text {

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
    } else if (row.find_first_not_of(",;| \t\"") != std::string_view::npos) {
      texts.push_back(row);
    } else if (texts.empty()) {
      start = rest;
    }
  }
  if (texts.empty()) return;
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
