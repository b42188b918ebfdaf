#include "array/text/remarks.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "array/text/encoding.hpp"
#include "array/text/money.hpp"
#include "base/text/phrase.hpp"
#include "base/text/text.hpp"
#include "cpu/text_scan.hpp"

namespace cudakit::text {
namespace {

constexpr std::size_t most_totals = 10;
constexpr std::size_t none = std::string_view::npos;

/// "Subtotal", "Total:", "Sub-total (north)" or "North Total", but not "Totally".
bool names_a_total(std::string_view label) {
  constexpr const char* letters = "abcdefghijklmnopqrstuvwxyz";
  constexpr std::array words{"total", "totals", "subtotal", "subtotals"};
  label = label.substr(0, label.find_last_of(letters) + 1);
  label.remove_prefix(std::min(label.find_first_of(letters), label.size()));
  if (label.starts_with("sub-") || label.starts_with("sub ")) label.remove_prefix(4);
  return std::ranges::count(words, label.substr(0, label.find_first_not_of(letters))) > 0 ||
         std::ranges::count(words, label.substr(label.find_last_not_of(letters) + 1)) > 0;
}

bool names_a_closing_total(std::string_view label) {
  return label.starts_with("total") || label.ends_with("total") || label == "sum" ||
         names_a_total(label);
}

bool is_labelled(std::string_view row, char delimiter, bool (*is_label)(std::string_view)) {
  if (trim(row).starts_with('#')) return false;
  Cells cells;
  split_row(row.substr(0, 1 << 16), delimiter, cells);
  return std::ranges::any_of(cells, is_label, lower_case);
}

/// Only of what is written as an integer: nobody expects every digit of 1.2345678901234567e18.
bool is_rounded_integer(std::string_view plain, double value) {
  if (plain.starts_with('-')) plain.remove_prefix(1);
  const auto length = static_cast<std::size_t>(
      std::ranges::find_if(plain, [](char c) { return c < '0' || c > '9'; }) - plain.begin());
  const std::string_view rest = plain.substr(length);
  if (!rest.empty() &&
      ((rest[0] != '.' && rest[0] != ',') || rest.find_first_not_of('0', 1) != none))
    return false;
  const std::string_view digits = plain.substr(0, length);
  if (const auto whole = whole_number<std::uint64_t>(digits))
    return static_cast<long double>(*whole) != static_cast<long double>(std::fabs(value));
  return digits.substr(std::min(digits.find_first_not_of('0'), length)) !=
         fmt::format("{:.0f}", std::fabs(value));
}

}  // namespace

void Remarks::note_large(std::size_t series, std::string_view cell, std::string_view plain,
                         double value) {
  if (std::isinf(value)) {
    if (out_of_range.empty() && cell.find_first_of("0123456789") != none) out_of_range = cell;
  } else if (!rounded_series.contains(series) && is_rounded_integer(plain, value)) {
    if (rounded_integer.empty()) rounded_integer = cell;
    rounded_series.insert(series);
  }
}

void Remarks::note_amount(std::size_t series, std::string_view cell) {
  const Amount amount = amount_in(cell);
  if (amount.currency.empty()) {
    if (amount.bracketed && bare_brackets.empty()) bare_brackets = cell;
  } else if (Cells& met = currencies[series];
             met.empty() || (met.size() == 1 && amount_in(met[0]).currency != amount.currency)) {
    met.push_back(cell);
  }
}

void Remarks::note_totals(std::string_view rows, char delimiter) {
  if (!cpu::holds_word(rows, "otal")) return;
  for (const char* letters : {"otal", "OTAL"}) {
    const std::size_t enough = totals.size() + most_totals + 1;
    for (std::size_t at = 0; totals.size() < enough && (at = rows.find(letters, at)) != none;) {
      const std::size_t start = rows.find_last_of("\r\n", at) + 1;
      std::string_view rest = rows.substr(start);
      const std::string_view row = take_line(rest);
      if (is_labelled(row, delimiter, names_a_total)) totals.push_back(row);
      at = start + row.size();
    }
  }
  std::ranges::sort(totals, {}, &std::string_view::data);
}

void Remarker::take(const Remarks& remarks, const Passage& passage, DType dtype) {
  for (const auto& [series, cells] : remarks.currencies) {
    const std::string& first =
        currencies_.emplace(series, amount_in(cells[0]).currency).first->second;
    for (const std::string_view cell : cells) {
      if (amount_in(cell).currency == first) continue;
      passage.fail_at(
          cell,
          fmt::format("is not in {}, as the amounts before it are; convert them to one currency",
                      decode_name(first)));
    }
  }
  warn_once(said_rounded_, remarks.rounded_integer, passage,
            phrase("is rounded to {}, as later ones may be; if all are 64-bit integers, "
                   "@dtype i64 or u64 keeps every digit, for columns that hold nothing else",
                   name_of(dtype)));
  warn_once(said_out_of_range_, remarks.out_of_range, passage,
            fmt::format("is too large for {}, and is read as infinite", name_of(dtype)));
  warn_once(said_brackets_, remarks.bare_brackets, passage,
            "is read as negative, as accountants mean brackets");
  for (const std::string_view row : remarks.totals) {
    if (totals_ <= most_totals) warn_of_total(passage.line_of(row));
  }
}

void Remarker::take_last_of(std::string_view rows, const Passage& passage, char delimiter) {
  std::string_view last = rows.substr(0, rows.find_last_not_of(",;| \t\r\n") + 1);
  if (last.empty()) return;
  last.remove_prefix(last.find_last_of("\r\n") + 1);
  closing_total_ = is_labelled(last, delimiter, names_a_closing_total) ? passage.line_of(last) : 0;
}

void Remarker::finish() {
  if (totals_ <= most_totals) warn_of_total(closing_total_);
}

void Remarker::warn_once(bool& said, std::string_view cell, const Passage& passage,
                         std::string_view what) {
  if (cell.empty() || std::exchange(said, true)) return;
  log_.write(LogLevel::warning, "{}: line {}: '{}' {}", name_, passage.line_of(cell), excerpt(cell),
             what);
}

void Remarker::warn_of_total(std::uint64_t line) {
  if (line <= latest_total_) return;
  latest_total_ = line;
  const std::string warning =
      fmt::format("{}: line {} looks like a total, and is read as one more value{}", name_, line,
                  ++totals_ > most_totals ? "; no more of them are named" : "");
  // It makes a sum wrong, so it is shown even under -q.
  log_.write(LogLevel::notice, "warning: {}", warning);
  log_.warn(warning, LogLevel::detail);
}

}  // namespace cudakit::text
