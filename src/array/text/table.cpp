#include "array/text/table.hpp"

#include <algorithm>
#include <exception>
#include <limits>

#include "array/text/encoding.hpp"
#include "array/text/layout.hpp"
#include "base/text.hpp"

namespace cudakit::text {
namespace {

/// Whole lines, for the threads. A quoted cell may hold line ends, so text with quotes stays whole.
std::vector<std::string_view> cut_into_parts(std::string_view body) {
  const std::size_t size = body.find('"') == std::string_view::npos ? 1 << 20 : body.size();
  std::vector<std::string_view> parts;
  while (!body.empty()) {
    std::string_view rest = body.substr(std::min(size, body.size()));
    take_line(rest);
    parts.push_back(body.substr(0, body.size() - rest.size()));
    body = rest;
  }
  return parts;
}

template <class T>
std::vector<T> parse_rows(std::string_view text, std::string_view part, const Layout& layout,
                          bool skip_nan) {
  std::vector<T> values;
  Cells cells;
  for (std::string_view row; !(row = take_row(part)).empty();) {
    split_row(row, layout.delimiter, cells);
    while (cells.size() > layout.width && cells.back().empty()) cells.pop_back();
    if (cells.empty()) continue;
    if (cells.size() != layout.width) {
      fail_at(text, row,
              fmt::format("has {}, and the other rows {}; mend it, or give --delimiter",
                          counted(cells.size(), "cell"), layout.width));
    }
    for (const std::string_view cell :
         std::span(cells).subspan(layout.first_column, layout.columns)) {
      if (cell.empty() && !skip_nan)
        fail_at(text, row, "has an empty cell; reduce passes over those with --skip-nan");
      const auto value = cell.empty() ? std::numeric_limits<T>::quiet_NaN()
                                      : parse_number<T>(cell, layout.notation);
      if (!value) {
        fail_at(text, cell,
                could_be_number(cell)
                    ? "is not written like the numbers before it; give --decimal and --thousands"
                    : "is not a number; mend it, or give --column or --delimiter");
      }
      values.push_back(*value);
    }
  }
  return values;
}

template <class T>
Buffer parse_body(std::string_view text, const Layout& layout, bool skip_nan, ThreadPool& pool) {
  const std::vector<std::string_view> parts = cut_into_parts(layout.body);
  std::vector<std::vector<T>> values(parts.size());
  std::vector<std::exception_ptr> errors(parts.size());
  try {
    pool.for_each(parts.size(), [&](std::size_t k) {
      try {
        values[k] = parse_rows<T>(text, parts[k], layout, skip_nan);
      } catch (...) {
        errors[k] = std::current_exception();
        throw;
      }
    });
  } catch (...) {
    // The first in the file, not the first to be found.
    std::rethrow_exception(
        *std::ranges::find_if(errors, [](const auto& error) { return error != nullptr; }));
  }
  std::vector<std::size_t> starts{0};
  for (const std::vector<T>& part : values) starts.push_back(starts.back() + part.size());
  Buffer joined(starts.back() * sizeof(T));
  pool.for_each(parts.size(),
                [&](std::size_t k) { std::ranges::copy(values[k], joined.as<T>() + starts[k]); });
  return joined;
}

/// A spreadsheet's last row is often the sum of the others.
std::string warn_of_total(std::string_view text, const Layout& layout) {
  std::string_view last = layout.body.substr(0, layout.body.find_last_not_of(",;| \t\r\n") + 1);
  last.remove_prefix(last.find_last_of("\r\n") + 1);
  Cells cells;
  split_row(last, layout.delimiter, cells);
  const bool is_total = std::ranges::any_of(cells, [](std::string_view cell) {
    const std::string label = lower_case(cell);
    return label.starts_with("total") || label.ends_with("total") || label == "sum";
  });
  return is_total ? fmt::format("line {} looks like a total, and is read as one more value",
                                line_number(text, last))
                  : "";
}

}  // namespace

Table read_table(Bytes file, const VectorInput& input, ThreadPool& pool) {
  std::string storage;
  const std::string_view text = decode(file, storage);
  Layout layout = find_layout(text, input.text);
  Array array{input.dtype.value_or(DType::f64)};
  array.values = with_type(
      array.dtype, [&]<class T>(T) { return parse_body<T>(text, layout, input.skip_nan, pool); });
  const std::uint64_t n = array.values.size() / size_of(array.dtype);
  array.shape = layout.columns > 1 && n > layout.columns ? Shape{n / layout.columns, layout.columns}
                                                         : Shape{n};
  return {std::move(array), std::move(layout.notes), warn_of_total(text, layout)};
}

}  // namespace cudakit::text
