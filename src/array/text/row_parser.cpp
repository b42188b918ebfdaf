#include "array/text/row_parser.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "array/text/numbers.hpp"
#include "base/errors.hpp"
#include "base/text/short_decimal.hpp"
#include "base/text/text.hpp"

namespace cudakit::text {
namespace {

/// From here up, a float type lacks some of the integers.
template <class T>
bool is_large(T value) {
  if constexpr (std::is_integral_v<T>) {
    return false;
  } else {
    constexpr int digits = significant_bits<T>;
    return std::fabs(cast<double>(value)) >= static_cast<double>(std::uint64_t{1} << digits);
  }
}

/// Calls `read` with the k-th of a row's values, as its column's type.
template <class T, class Read>
[[gnu::always_inline]] inline auto with_value(const Table& table, T* values, std::size_t k,
                                              const Read& read) {
  if constexpr (std::is_same_v<T, double>) {
    const DType own = table.types.empty() ? DType::f64 : table.types[k];
    if (own == DType::i64) return read(reinterpret_cast<std::int64_t*>(values)[k]);
    if (own == DType::u64) return read(reinterpret_cast<std::uint64_t*>(values)[k]);
  }
  return read(values[k]);
}

/// Reads the rows that programs write: of one line, and with only plain numbers among the values.
/// It declines any other.
class QuickRows {
 public:
  QuickRows(const Table& table, const char* end)
      : table_(table),
        rows_(table.plan, end),
        end_(end),
        decimal_(table.layout.notation.point_is_doubtful ? '\0' : table.layout.notation.decimal),
        usable_(table.quick && table.layout.delimiter != table.layout.notation.decimal),
        whole_(!table.apart && table.layout.columns.size() == table.layout.width &&
               std::ranges::is_sorted(table.layout.columns)) {}

  /// Returns where the next row starts, or null.
  template <class T>
  const char* read(const char* at, T* values, Remarks& remarks) {
    if (!usable_) return nullptr;
    if (whole_) return read_whole(at, values, remarks);
    if (!rows_.go_to(at)) return nullptr;
    while (is_blank(*at)) ++at;
    if (*at == '#') return nullptr;
    for (std::size_t k = 0; k < table_.layout.columns.size(); ++k) {
      const auto read_cell = [&](auto& value) {
        std::string_view cell = rows_.cell(k);
        if (!scan(cell, value)) {
          cell = bare_cell(cell);
          if (!scan(cell, value)) return false;
        }
        if (is_large(value)) [[unlikely]]
          remarks.note_large(table_.series_of(k), cell, cell, cast<double>(value));
        return true;
      };
      if (!with_value(table_, values, k, read_cell)) return nullptr;
    }
    for (std::size_t k = 0; k < table_.layout.watched.size(); ++k) {
      if (could_be_number(bare_cell(rows_.cell(table_.layout.columns.size() + k)))) return nullptr;
    }
    return rows_.next_row();
  }

 private:
  /// With no cell to pass over, it is quicker to let each number find its own end.
  template <class T>
  const char* read_whole(const char* at, T* values, Remarks& remarks) const {
    for (const T* last = values + table_.layout.width - 1;; ++values, ++at) {
      while (*at == ' ') ++at;
      const char* first = std::exchange(at, scan_number(at, end_, decimal_, *values));
      if (at == nullptr) return nullptr;
      const bool ends_line = *at == '\n' || *at == '\r';
      if (values == last ? !ends_line : ends_line || *at != table_.layout.delimiter) return nullptr;
      if (is_large(*values)) remarks.note_large(0, {first, at}, {first, at}, cast<double>(*values));
      if (ends_line) return at + (*at == '\r' && at + 1 != end_ && at[1] == '\n' ? 2 : 1);
    }
  }

  template <class T>
  [[gnu::always_inline]] bool scan(std::string_view cell, T& value) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (read_short_decimal(cell, end_, decimal_, value)) return true;
    }
    const char* last = cell.data() + cell.size();
    return scan_number(std::to_address(cell.begin()), last, decimal_, value) == last;
  }

  const Table& table_;
  cpu::RowSplitter rows_;
  const char* end_;
  char decimal_;
  bool usable_;
  bool whole_;
};

/// False for a row with nothing in it.
bool split_to_width(const Table& table, const Passage& passage, std::string_view row,
                    Cells& cells) {
  const Layout& layout = table.layout;
  split_row(row, layout.delimiter, cells);
  // This is how pandas tells a missing value in one column from an empty row.
  if (table.skip_nan && layout.width == 1 && row == "\"\"") cells.emplace_back();
  if (cells.empty()) return false;
  while (cells.size() > layout.width && cells.back().empty()) cells.pop_back();
  if (row.starts_with("... ") && row.ends_with(" more")) {
    passage.fail_at(row,
                    phrase("is from a preview; give @output - to the command that printed it"));
  }
  const bool is_ragged = cells.size() < layout.least_width || cells.size() > layout.width;
  const bool spans_lines =
      row.find('\n') != std::string_view::npos || row.find('\r') != std::string_view::npos;
  if ((is_ragged || spans_lines) && has_unclosed_quote(row)) passage.fail_at(row, unclosed_quote);
  if (is_ragged) {
    passage.fail_at(row, fmt::format("has {}, and the other rows {}; mend it{}",
                                     counted(cells.size(), "cell"), layout.width,
                                     table.given.delimiter ? "" : phrase(", or give @delimiter")));
  }
  cells.resize(layout.width);
  return true;
}

/// For "#1001,25": no space after the #, the table's shape, and a number where one is read.
void refuse_row_as_comment(const Layout& layout, const Passage& passage, std::string_view text) {
  const std::string_view line = take_line(text);
  if (line.size() < 2 || is_blank(line[1])) return;
  const bool shape_is_known = layout.width > 1;
  Cells cells;
  for (const char delimiter : shape_is_known ? std::string(1, layout.delimiter) : ",;|\t") {
    split_row(line, delimiter, cells);
    if (shape_is_known ? cells.size() == layout.width && could_be_number(cells[layout.columns[0]])
                       : std::ranges::any_of(cells, could_be_number)) {
      passage.fail_at(line, phrase("is a comment or a row; give @comments yes or no"));
    }
  }
}

void refuse_late_column(const Layout& layout, const Passage& passage, const Cells& cells) {
  for (const std::size_t column : layout.watched) {
    if (!could_be_number(cells[column])) continue;
    passage.fail_at(cells[column],
                    phrase("is in column {}, which starts empty, and so is not among @all_columns; "
                           "add it with @column {}, or name the columns that you want",
                           column + 1, column + 1));
  }
}

void refuse_grouped(const Passage& passage, std::string_view cell) {
  if (cell.find('.') != std::string_view::npos && parse_number<double>(cell, {',', '.'})) {
    passage.fail_at(cell,
                    phrase("has a decimal point or a thousands mark; give @decimal or @thousands"));
  }
}

/// With a cell that cannot be read. None of them has been given.
std::vector<std::string> options_that_may_help(const Table& table, std::string_view cell,
                                               bool is_number) {
  std::vector<std::string> options;
  if (is_number) {
    if (!table.given.decimal) options.emplace_back(phrase("@decimal"));
    if (!table.given.thousands) options.emplace_back(phrase("@thousands"));
    return options;
  }
  if (table.layout.columns.size() > 1 && table.layout.names.empty())
    options.emplace_back(phrase("@column"));
  if (!table.given.delimiter && cell.find_first_of(",;:|_ \t") != std::string_view::npos)
    options.emplace_back(phrase("@delimiter"));
  return options;
}

/// For a cell that gave no value: returns only if it is one to skip.
void require_missing(const Table& table, const Passage& passage, std::string_view row,
                     std::string_view cell, DType dtype) {
  const std::optional<double> real = parse_number<double>(cell, table.layout.notation);
  if (table.skip_nan && (is_missing(cell) || std::isnan(real.value_or(0)))) return;
  if (cell.empty()) {
    passage.fail_at(row, phrase("has an empty cell; reduce passes over those with @skip_nan"));
  }
  if (is_missing(cell))
    passage.fail_at(cell, phrase("is a missing value; reduce passes over those with @skip_nan"));
  if (real) {
    passage.fail_at(
        cell, phrase("is not a value of {}; give another @dtype, such as f64", name_of(dtype)));
  }
  if (has_unclosed_quote(row)) passage.fail_at(row, unclosed_quote);
  const bool is_number = could_be_number(cell);
  const std::vector<std::string> options = options_that_may_help(table, cell, is_number);
  passage.fail_at(
      cell, fmt::format("{}; mend it{}{}",
                        is_number ? "is not written like the numbers before it" : "is not a number",
                        options.empty() ? "" : ", or give ",
                        join(options, is_number ? " and " : " or ")));
}

/// Of the k-th column that is read. False for a gap.
template <class T>
bool parse_cell(const Table& table, const Passage& passage, std::string_view row,
                std::string_view cell, std::size_t k, Remarks& remarks, T& value) {
  const Notation notation = table.layout.notation;
  if (notation.point_is_doubtful) refuse_grouped(passage, cell);
  const std::optional<T> found = parse_number<T>(cell, notation);
  if (!found) {
    require_missing(table, passage, row, cell, dtype_of<T>);
    value = cast<T>(std::is_integral_v<T> ? 0 : std::numeric_limits<float>::quiet_NaN());
    return !std::is_integral_v<T>;
  }
  value = *found;
  remarks.note_amount(table.series_of(k), cell);
  if (is_large(value))
    remarks.note_large(table.series_of(k), cell, in_plain_notation(cell, notation).value_or(""),
                       cast<double>(value));
  return true;
}

template <class T>
void parse_rows(const Table& table, const Passage& passage, RowRules rules, Share& share) {
  const Layout& layout = table.layout;
  const char* passage_end = passage.text.data() + passage.text.size();
  const char* end = share.text.data() + share.text.size();
  QuickRows quick(table, end);
  T* next = share.values.as<T>();
  Cells cells;
  const char* at = share.text.data();
  std::uint64_t lines = 0;
  while (at < end) {
    if (const char* after = quick.read(at, next, share.remarks)) {
      at = after;
      next += layout.columns.size();
      ++lines;
      continue;
    }
    std::string_view rest(at, passage_end);
    const std::optional<std::string_view> row = take_row(rest, rules);
    if (!row) break;
    if (row->empty() && *at == '#' && layout.comments_are_doubtful)
      refuse_row_as_comment(layout, passage, {at, std::to_address(rest.begin())});
    lines += Passage{{at, passage_end}, 0}.line_of(rest);
    const char* const next_row = std::to_address(rest.begin());
    const std::string_view whole(std::exchange(at, next_row), next_row);
    if (!split_to_width(table, passage, *row, cells)) {
      if (holds_nothing(whole))
        share.empty_rows.push_back(static_cast<std::size_t>(next - share.values.as<T>()));
      continue;
    }
    refuse_late_column(layout, passage, cells);
    for (std::size_t k = 0; k < layout.columns.size(); ++k) {
      const auto read_cell = [&](auto& value) {
        return parse_cell(table, passage, *row, cells[layout.columns[k]], k, share.remarks, value);
      };
      if (!with_value(table, next, k, read_cell))
        share.gaps.push_back(static_cast<std::size_t>(next - share.values.as<T>()) + k);
    }
    next += layout.columns.size();
  }
  share.stopped_at = at;
  share.lines = lines;
  share.count = static_cast<std::size_t>(next - share.values.as<T>());
  if (!table.may_have_totals()) return;
  share.labelled_rows =
      labelled_as_totals({std::to_address(share.text.begin()), at}, layout.delimiter);
  const std::size_t columns = layout.columns.size();
  share.sums.resize(columns);
  for (std::size_t k = 0; k < columns; ++k) {
    ColumnSum sum;
    for (T* row = share.values.as<T>(); row != next; row += columns)
      sum.add(with_value(table, row, k, [](auto value) { return cast<double>(value); }));
    share.sums[k] = sum;
  }
}

}  // namespace

cpu::RowPlan Table::plan_for(const Layout& layout) {
  // Tabs are blanks too; and after an unusual delimiter, take_row() sees no quote open.
  const char refused = layout.delimiter == blanks ? '\t' : '\n';
  std::vector<std::size_t> wanted = layout.columns;
  wanted.insert(wanted.end(), layout.watched.begin(), layout.watched.end());
  return {layout.delimiter, borders_a_quote(layout.delimiter) ? refused : '"', layout.width,
          wanted};
}

void parse_share(const Table& table, const Passage& passage, RowRules rules, Share& share) {
  share.gaps.clear();
  share.empty_rows.clear();
  share.count = 0;
  share.remarks = {};
  share.error = nullptr;
  try {
    // Each cell takes a byte at least, and one row may run on.
    const std::size_t most =
        (share.text.size() / table.layout.least_width + 1) * table.layout.columns.size();
    if (const std::size_t bytes = most * size_of(table.dtype); share.values.size() < bytes) {
      share.values = Buffer(bytes + bytes / 8);
    }
    with_type(table.dtype, [&]<class T>(T) { parse_rows<T>(table, passage, rules, share); });
  } catch (...) {
    share.error = std::current_exception();
  }
}

}  // namespace cudakit::text
