#include "array/text/columns.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "array/text/encoding.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit::text {
namespace {

using Names = std::vector<std::string>;

Names column_names(const Heading& heading, std::size_t width) {
  Names names;
  for (std::size_t c = 0; c < width; ++c) {
    const bool named = heading.names && c < heading.names->size();
    names.push_back(named ? decode_name((*heading.names)[c]) : std::to_string(c + 1));
  }
  return names;
}

std::string listed(Names names, std::size_t count) {
  constexpr std::size_t most = 100;
  names.resize(std::min(count, most));
  for (std::string& name : names) name = excerpt(without_doubled_quotes(name));
  if (count > most) names.push_back(fmt::format("and {} more", count - most));
  return join(names, ", ");
}

auto called(std::string_view wanted) {
  return [wanted](const std::string& name) { return is_called(name, wanted); };
}

std::size_t find_column(const Sample& sample, const Names& names, std::string_view wanted) {
  const auto matches = std::ranges::count_if(names, called(wanted));
  auto number =
      static_cast<std::size_t>(std::ranges::find_if(names, called(wanted)) - names.begin()) + 1;
  if (matches == 0) number = parse_number<std::size_t>(trim(wanted), {}).value_or(0);
  if (matches > 1 || number < 1 || number > names.size()) {
    fail("@column {}: {}; the columns are {}", wanted,
         matches > 1 ? "several have that name, so give its number" : "there is no such column",
         listed(names, sample.filled_width));
  }
  return number - 1;
}

/// Removes the longest start of the list that is a name, or else its first item.
std::string_view take_name(std::string_view& list, const Names& names) {
  std::string_view name = list;
  while (name.find(',') != std::string_view::npos && std::ranges::none_of(names, called(name)))
    name = name.substr(0, name.rfind(','));
  list.remove_prefix(std::min(name.size() + 1, list.size()));
  return name;
}

/// A damaged value does not make a column one of words, nor a postcode one of numbers. Nothing for
/// a column that is empty.
std::optional<bool> holds_numbers(std::span<const Row> rows, std::size_t column) {
  std::ptrdiff_t lead = 0;
  bool any = false;
  for (const Row& row : rows) {
    if (column >= row.cells.size() || is_missing(row.cells[column])) continue;
    any = true;
    lead += could_be_number(row.cells[column]) ? 1 : -1;
  }
  return any ? std::optional(lead >= 0) : std::nullopt;
}

void select_all(const Sample& sample, const Heading& heading, const Names& names, Layout& layout) {
  Names others;
  for (std::size_t c = 0; c < sample.width; ++c) {
    const std::optional<bool> is_numeric =
        holds_numbers(std::span(sample.rows).subspan(heading.rows), c);
    if (!is_numeric) layout.watched.push_back(c);
    if (is_numeric.value_or(false)) {
      layout.columns.push_back(c);
    } else if (c < sample.filled_width) {
      others.push_back(names[c]);
    }
  }
  if (layout.columns.empty()) fail("@all_columns: none of its columns holds numbers");
  if (others.empty()) return;
  layout.notes.push_back({"these columns do not start with mostly numbers, and are left out: " +
                              listed(others, others.size()),
                          true});
}

}  // namespace

void select_columns(const Sample& sample, const Heading& heading, const TextOptions& options,
                    Layout& layout) {
  const bool takes_it_whole = !options.all_columns && asked_columns(options).empty();
  const Names names = column_names(heading, takes_it_whole && heading.rows == 0 ? 0 : sample.width);
  layout.columns.clear();
  if (options.all_columns) select_all(sample, heading, names, layout);
  const auto add = [&](std::string_view name) {
    const std::size_t column = find_column(sample, names, name);
    if (std::ranges::count(layout.columns, column) == 0) layout.columns.push_back(column);
    std::erase(layout.watched, column);
  };
  if (!options.column.empty()) add(options.column);
  for (std::string_view list : options.columns) {
    while (!list.empty()) add(take_name(list, names));
  }
  for (const std::size_t column : layout.columns) {
    layout.names.push_back(names[column].empty() ? std::to_string(column + 1)
                                                 : without_doubled_quotes(names[column]));
  }
  layout.least_width = sample.filled_width;
  layout.width = layout.columns.empty() ? sample.filled_width : sample.width;
  if (!layout.columns.empty()) return;

  // A heading that does not line up with the columns is still no licence to sum them all.
  const bool has_heading = heading.names || (heading.rows > 0 && sample.delimiter == blanks);
  if (has_heading && layout.width > 1) {
    fail("it has several columns ({}); choose some with @column, or give @all_columns",
         listed(names, layout.width));
  }
  layout.columns.resize(layout.width);
  std::iota(layout.columns.begin(), layout.columns.end(), 0);
}

void pair_columns(const std::vector<std::string>& order, Layout& layout) {
  std::multimap<std::string, std::size_t> unpaired;
  for (std::size_t k = 0; k < layout.names.size(); ++k)
    unpaired.emplace(lower_case(layout.names[k]), layout.columns[k]);
  std::vector<std::size_t> columns;
  for (const std::string& name : order) {
    const auto match = unpaired.lower_bound(lower_case(name));
    if (match != unpaired.end() && match->first == lower_case(name))
      columns.push_back(unpaired.extract(match).mapped());
  }
  if (columns.size() < order.size() || !unpaired.empty()) {
    fail(
        "its columns ({}) are not those of the table before it ({}); to pair them by their places, "
        "give their numbers to @column",
        listed(layout.names, layout.names.size()), listed(order, order.size()));
  }
  layout.columns = std::move(columns);
  layout.names = order;
}

}  // namespace cudakit::text
