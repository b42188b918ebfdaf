#include "array/text/numbers.hpp"

#include <algorithm>
#include <array>

#include "array/text/encoding.hpp"
#include "array/text/money.hpp"
#include "base/text/text.hpp"

namespace cudakit::text {
namespace {

/// Removes the separators from the whole part. False if they are not three digits apart.
bool ungroup(std::string& number, Notation notation) {
  const std::size_t start = number.starts_with('-') || number.starts_with('+') ? 1 : 0;
  const std::size_t end =
      std::min(number.find_first_not_of(std::string("0123456789") + notation.thousands, start),
               number.size());
  if (number.find(notation.thousands) == std::string::npos) return true;
  if (number.find(notation.thousands, end) != std::string::npos || (end - start) % 4 == 0 ||
      number[start] == '0')
    return false;
  for (std::size_t at = start; at < end; ++at) {
    if ((number[at] == notation.thousands) != ((end - at) % 4 == 0)) return false;
  }
  std::erase(number, notation.thousands);
  return true;
}

void replace_all(std::string& text, std::string_view from, char to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; ++at)
    text.replace(at, from.size(), 1, to);
}

/// 1.5D3 or 1D+03. With neither a point nor a sign, as in 3d6, it is likelier a label.
void respell_fortran_exponent(std::string& number) {
  const auto letter = std::ranges::find_if(number, [](char c) { return c == 'D' || c == 'd'; });
  if (letter == number.end() || letter + 1 == number.end()) return;
  if (letter[1] == '+' || letter[1] == '-' || std::find(number.begin(), letter, '.') != letter)
    *letter = 'e';
}

}  // namespace

std::optional<std::string> in_plain_notation(std::string_view cell, Notation notation) {
  const Amount amount = amount_in(cell);
  std::string number(amount.number);
  if (amount.bracketed || amount.sign == '-') number.insert(0, 1, '-');
  replace_all(number, "\u2212", '-');
  for (const char* space : {"\u00a0", "\u202f", "\xa0"}) replace_all(number, space, ' ');
  if (notation.thousands != '\0' && !ungroup(number, notation)) return std::nullopt;
  if (notation.decimal != '.' && number.find('.') != std::string::npos) return std::nullopt;
  std::ranges::replace(number, notation.decimal, '.');
  respell_fortran_exponent(number);
  if (number.starts_with('+') && !number.starts_with("+-")) number.erase(0, 1);
  return number;
}

std::optional<std::string> as_whole_number(const std::string& number) {
  const std::size_t sign = number.starts_with('-') ? 1 : 0;
  const std::size_t end = std::min(number.find_first_of("eE"), number.size());
  std::string digits = number.substr(sign, end - sign);
  std::int64_t power = 0;
  if (end < number.size()) {
    const std::size_t start = end + (number[end + 1] == '+' && number[end + 2] != '-' ? 2 : 1);
    std::int16_t written = 0;
    const char* last = number.data() + number.size();
    if (scan_number(number.data() + start, last, '.', written) != last) return std::nullopt;
    power = written;
  }
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    power -= static_cast<std::int64_t>(digits.erase(point, 1).size() - point);
  }
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos)
    return std::nullopt;
  if (digits.find_first_not_of('0') == std::string::npos) return "0";
  for (; digits.back() == '0'; digits.pop_back()) ++power;
  constexpr int most_digits = 20;
  if (power < 0 || power > most_digits) return std::nullopt;
  return number.substr(0, sign) + digits + std::string(static_cast<std::size_t>(power), '0');
}

bool is_missing(std::string_view cell) {
  constexpr std::array words{"", "NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "None"};
  return std::ranges::find(words, cell) != words.end();
}

bool resembles_a_number(std::string_view cell) {
  constexpr std::array currencies{"usd", "eur", "gbp", "chf", "jpy", "cny", "inr",
                                  "cad", "aud", "kr",  "kr.", "rs",  "rs."};
  constexpr std::size_t longest_prefix = 16;
  const std::size_t digit = cell.find_first_of("0123456789");
  if (digit > longest_prefix) return false;
  const std::string_view prefix = cell.substr(0, digit);
  const std::string word = lower_case(prefix.substr(0, prefix.find_first_of(" -")));
  return !has_a_letter(prefix) ||
         (std::ranges::count(currencies, word) > 0 && could_be_number(cell.substr(digit)));
}

bool could_be_number(std::string_view cell) {
  constexpr std::size_t longest =
      4096;  // Past every digit of any double; a whole row can be 64 MiB.
  // Times, paths and addresses, which logs are full of, need not be tried in each notation.
  if (cell.empty() || cell.size() > longest || cell.find_first_of(":/=@") != std::string_view::npos)
    return false;
  constexpr std::array<Notation, 5> notations{
      {{'.', ','}, {',', '.'}, {'.', ' '}, {',', ' '}, {'.', '\''}}};
  return std::ranges::any_of(notations, [&](Notation notation) {
    return parse_number<double>(cell, notation).has_value();
  });
}

}  // namespace cudakit::text
