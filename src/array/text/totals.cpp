#include "array/text/totals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>

#include "base/text/text.hpp"
#include "cpu/text_scan.hpp"

namespace cudakit::text {
namespace {

/// Of the rows whose label may be a name, this many are checked, each against this much text.
constexpr std::size_t most_doubtful_rows = 20;
constexpr std::size_t longest_group = 64 << 10;

enum class Label { other, doubtful, total };

/// "Total:" and "Sub-total (north)" are totals. "Total assets" and "North Total" may be, or may be
/// names. "Totally" is not.
Label label_in(std::string_view cell) {
  constexpr const char* letters = "abcdefghijklmnopqrstuvwxyz";
  constexpr std::array words{"total", "totals", "subtotal", "subtotals"};
  const std::string lower = lower_case(cell.substr(0, 256));
  std::string_view text = std::string_view(lower).substr(0, lower.find_last_of(letters) + 1);
  text.remove_prefix(std::min(text.find_first_of(letters), text.size()));
  const bool is_sub = text.starts_with("sub");
  if (text.starts_with("sub-") || text.starts_with("sub ")) text.remove_prefix(4);
  if (text.starts_with("grand ")) text.remove_prefix(6);
  const std::string_view first = text.substr(0, text.find_first_not_of(letters));
  const std::string_view last = text.substr(text.find_last_not_of(letters) + 1);
  if (std::ranges::count(words, first) > 0)
    return is_sub || first == text ? Label::total : Label::doubtful;
  if (std::ranges::count(words, last) == 0) return Label::other;
  return last.starts_with("sub") ? Label::total : Label::doubtful;
}

Label label_of(std::string_view row, char delimiter) {
  if (trim(row).starts_with('#')) return Label::other;
  Cells cells;
  split_row(row.substr(0, 1 << 16), delimiter, cells);
  Label label = Label::other;
  for (const std::string_view cell : cells) label = std::max(label, label_in(cell));
  return label;
}

std::string_view cell_in(const Cells& cells, std::size_t column) {
  return column < cells.size() ? cells[column] : "";
}

}  // namespace

void ColumnSum::merge(const ColumnSum& other) {
  total += other.total;
  magnitude += other.magnitude;
  nonzero += other.nonzero;
}

Cells labelled_as_totals(std::string_view rows, char delimiter) {
  Cells found;
  if (!cpu::holds_word(rows, "otal")) return found;
  for (const char* letters : {"otal", "OTAL"}) {
    std::size_t doubtful = 0;
    for (std::size_t at = 0; (at = rows.find(letters, at)) != std::string_view::npos;) {
      const std::size_t start = rows.find_last_of("\r\n", at) + 1;
      std::string_view rest = rows.substr(start);
      const std::string_view row = take_line(rest);
      const Label label = label_of(row, delimiter);
      if (label == Label::total || (label == Label::doubtful && ++doubtful <= most_doubtful_rows))
        found.push_back(row);
      at = start + row.size();
    }
  }
  std::ranges::sort(found, {}, &std::string_view::data);
  return found;
}

// Only reading forwards tells a row's end from a line's end in a quoted cell. So it goes back some
// way, and further until it has met enough rows.
std::size_t start_of_last_rows(std::string_view text, std::uint64_t count, RowRules rules) {
  if (count == 0) return text.size();
  for (std::size_t back = 16 << 10;; back *= 4) {
    const std::size_t from =
        back < text.size() ? text.find_last_of("\r\n", text.size() - back) + 1 : 0;
    std::string_view rest = text.substr(from);
    std::deque<std::size_t> starts;
    bool has_more = false;
    for (std::string_view row; !(row = take_filled_row(rest, rules)).empty();) {
      if (holds_nothing(row)) continue;
      starts.push_back(static_cast<std::size_t>(row.data() - text.data()));
      has_more = starts.size() > count;
      if (has_more) starts.pop_front();
    }
    if (has_more || (from == 0 && starts.size() == count)) return starts.front();
    if (from == 0) return 0;
  }
}

void TotalFinder::take(const std::vector<ColumnSum>& sums, std::uint64_t rows,
                       const Cells& labelled, const Passage& passage) {
  for (std::size_t k = 0; k < sums.size(); ++k) sums_[k].merge(sums[k]);
  rows_ += rows;
  for (const std::string_view row : labelled) {
    if (label_of(row, layout_.delimiter) == Label::total ||
        (++doubtful_rows_ <= most_doubtful_rows && closes_a_group(row, passage))) {
      passage.fail_at(row, phrase("is a subtotal, which would count its rows twice; remove such "
                                  "rows, or give @skip_last 0 to read them as values"));
    }
  }
}

void TotalFinder::remember(std::string_view taken) {
  earlier_ += taken.substr(taken.size() - std::min(taken.size(), longest_group));
  earlier_.erase(0, earlier_.size() - std::min(earlier_.size(), longest_group));
}

bool TotalFinder::adds_up(const ColumnSum& above, std::string_view cell) const {
  const std::optional<double> value = parse_number<double>(cell, layout_.notation);
  if (!value || !std::isfinite(*value)) return false;
  // A sheet shows each value rounded, and the total of the values that it has not rounded.
  const std::size_t point = cell.rfind(layout_.notation.decimal);
  double shown = 0;
  if (point != std::string_view::npos) {
    const std::size_t end = std::min(cell.find_first_not_of("0123456789", point + 1), cell.size());
    const double last_place = std::pow(0.1, static_cast<double>(end - point - 1));
    shown = std::min(last_place * std::sqrt(static_cast<double>(above.nonzero)),
                     std::fabs(*value) / 500);
  }
  return std::fabs(above.total - *value) <= shown + precision_ * above.magnitude;
}

/// Whether the row's value is the sum of some rows just above it.
bool TotalFinder::closes_a_group(std::string_view row, const Passage& passage) const {
  const std::string_view before(passage.text.begin(), row.begin());
  std::string text =
      earlier_ + std::string(before.substr(before.size() - std::min(before.size(), longest_group)));
  text.erase(0, text.size() - std::min(text.size(), longest_group));
  Cells own;
  split_row(row, layout_.delimiter, own);
  std::vector<ColumnSum> sums(layout_.columns.size());
  Cells cells;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t line_end = rest.find_last_of("\r\n");
    split_row(rest.substr(line_end + 1), layout_.delimiter, cells);
    rest = rest.substr(0, line_end == std::string_view::npos ? 0 : line_end);
    for (std::size_t k = 0; k < sums.size() && !cells.empty(); ++k) {
      const std::size_t column = layout_.columns[k];
      sums[k].add(parse_number<double>(cell_in(cells, column), layout_.notation).value_or(0));
      if (sums[k].nonzero > 0 && adds_up(sums[k], cell_in(own, column))) return true;
    }
  }
  return false;
}

bool TotalFinder::is_total(std::string_view last_row, const Passage& passage) const {
  Cells cells;
  split_row(last_row, layout_.delimiter, cells);
  if (cells.empty()) return false;
  const Label label = label_of(last_row, layout_.delimiter);
  const bool is_called =
      label != Label::other || std::ranges::any_of(cells, [](auto cell) {
        return cell.size() <= 4 && (lower_case(cell) == "sum" || lower_case(cell) == "sum:");
      });
  std::size_t filled = 0;
  std::size_t sums = 0;
  std::size_t sums_of_several = 0;
  for (std::size_t k = 0; k < sums_.size(); ++k) {
    const std::string_view cell = cell_in(cells, layout_.columns[k]);
    const bool is_sum = rows_ > 0 && adds_up(sums_[k], cell);
    filled += sums_[k].nonzero > 0 && could_be_number(cell) ? 1 : 0;
    sums += is_sum ? 1 : 0;
    sums_of_several += is_sum && sums_[k].nonzero > 1 && sums_[k].total != 0 ? 1 : 0;
  }
  if (is_called && sums > 0) return true;
  const bool has_label = layout_.has_labels || !could_be_number(cells[0]);
  if (!is_called &&
      !(has_label && rows_ >= 3 && 2 * sums_of_several >= std::max<std::size_t>(filled, 1)))
    return false;
  passage.fail_at(last_row,
                  phrase("{}; give @skip_last 1 to leave it out, or @skip_last 0 to read it",
                         is_called ? "is called a total, but is not the sum of the rows above"
                                   : "is the sum of the rows above, and may be their total"));
}

}  // namespace cudakit::text
