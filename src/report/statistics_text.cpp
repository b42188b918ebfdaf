#include "report/statistics_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/text.hpp"

namespace cudakit {
namespace {

Lines table_of(const std::vector<VectorResult>& results, bool aligned) {
  std::vector<std::string> titles{"name"};
  std::vector<Table::Column> columns{{"name", false}};
  for (const Value& value : results[0].values) columns.push_back({titles.emplace_back(value.name)});
  Table table(columns);
  Lines lines{tab_separated(titles)};
  for (const VectorResult& result : results) {
    std::vector<std::string> cells{aligned ? result.name : inert_name(result.name)};
    for (const Value& value : result.values) cells.push_back(value.text);
    table.add(cells);
    lines.push_back(tab_separated(cells));
  }
  return aligned ? table.lines() : lines;
}

/// "17", or "17, which is [2, 5]".
std::string describe_index(std::uint64_t index, const std::vector<std::uint64_t>& shape) {
  if (shape.size() < 2) return std::to_string(index);
  std::vector<std::string> indices(shape.size());
  std::uint64_t rest = index;
  for (std::size_t k = shape.size(); k-- > 0; rest /= shape[k])
    indices[k] = std::to_string(rest % shape[k]);
  return fmt::format("{}, which is [{}]", index, join(indices, ", "));
}

}  // namespace

std::span<const VectorResult> results_in(const Report& report) {
  if (!report.vectors.empty() || !report.vector) return report.vectors;
  return {&*report.vector, 1};
}

Lines describe_statistics(const Report& report, bool labelled, bool aligned) {
  const std::span results = results_in(report);
  if (results.empty() || results[0].values.empty()) return {};
  if (results.size() > 1) return table_of(report.vectors, aligned);
  std::size_t width = 0;
  for (const Value& value : results[0].values) width = std::max(width, value.name.size());
  Lines lines;
  for (const Value& value : results[0].values) {
    const std::string label =
        aligned ? fmt::format("{:<{}}", value.name, width + 2) : value.name + "\t";
    lines.push_back(labelled ? label + value.text : value.text);
  }
  return lines;
}

std::string describe_non_finite(const Report& report) {
  constexpr std::size_t most_named = 10;
  std::vector<std::string> places;
  std::size_t count = 0;
  for (const VectorResult& result : results_in(report)) {
    if (!result.first_non_finite || ++count > most_named) continue;
    std::string name = result.inputs.empty() ? "the generated input" : result.inputs[0];
    if (name == "-") name = "stdin";
    if (!result.name.empty()) name += fmt::format("['{}']", printable(result.name));
    places.push_back(fmt::format("{} at index {}", name,
                                 describe_index(*result.first_non_finite, result.shape)));
  }
  if (count > most_named) places.push_back(fmt::format("and {} more", count - most_named));
  return count == 0 ? ""
                    : "--require-finite: there is a NaN or an infinity in " + join(places, "; ");
}

}  // namespace cudakit
