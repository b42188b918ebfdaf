#include "array/text/remarks.hpp"

#include <algorithm>
#include <cmath>

#include "array/text/encoding.hpp"
#include "array/text/money.hpp"
#include "base/text/phrase.hpp"
#include "base/text/text.hpp"

namespace cudakit::text {
namespace {

constexpr std::size_t none = std::string_view::npos;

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

void RemarkReporter::take(const Remarks& remarks, const Passage& passage, DType dtype,
                          bool is_given) {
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
  if (!remarks.out_of_range.empty())
    passage.fail_at(remarks.out_of_range, fmt::format("is too large for {}", name_of(dtype)));
  if (!is_given && !remarks.rounded_integer.empty()) {
    passage.fail_at(remarks.rounded_integer,
                    phrase("would be rounded in f64; give @dtype i64 or u64 to keep every digit, "
                           "if all the values are integers, or @dtype f64 to round it"));
  }
  warn_once(said_rounded_, remarks.rounded_integer, passage,
            fmt::format("is rounded to {}, as later ones may be", name_of(dtype)));
  warn_once(said_brackets_, remarks.bare_brackets, passage,
            "is read as negative, as accountants mean brackets");
}

void RemarkReporter::warn_once(bool& said, std::string_view cell, const Passage& passage,
                               std::string_view what) {
  if (cell.empty() || std::exchange(said, true)) return;
  log_.write(LogLevel::warning, "{}: line {}: '{}' {}", name_, passage.line_of(cell), excerpt(cell),
             what);
}

}  // namespace cudakit::text
