#include "array/text/money.hpp"

#include <algorithm>
#include <array>

namespace cudakit::text {
namespace {

// Each list ends with the bytes of Windows-1252.
constexpr auto signs = std::to_array<std::string_view>(
    {"$",  "€",   "£",   "¥",   "￥",  "₹",  "₩",    "₽",    "₺",   "₪",  "₫",
     "₱",  "₴",   "₦",   "₸",   "฿",   "₿",  "¢",    "R$",   "US$", "A$", "AU$",
     "C$", "CA$", "HK$", "MX$", "NZ$", "S$", "\x80", "\xa3", "\xa5"});
constexpr auto spaces = std::to_array<std::string_view>({" ", "\u00a0", "\u202f", "\xa0"});
constexpr auto minus_signs = std::to_array<std::string_view>({"-", "\u2212"});

/// Removes the longest of `marks` that `text` starts with, and returns it.
std::string_view take_first(std::string_view& text, const auto& marks) {
  std::string_view taken;
  for (const std::string_view mark : marks) {
    if (mark.size() > taken.size() && text.starts_with(mark)) taken = mark;
  }
  text.remove_prefix(taken.size());
  return taken;
}

std::string_view take_last(std::string_view& text, const auto& marks) {
  std::string_view taken;
  for (const std::string_view mark : marks) {
    if (mark.size() > taken.size() && text.ends_with(mark)) taken = mark;
  }
  text.remove_suffix(taken.size());
  return taken;
}

bool take_brackets(std::string_view& text) {
  if (!text.starts_with('(') || !text.ends_with(')')) return false;
  text = text.substr(1, text.size() - 2);
  return true;
}

/// From either end, with the spaces that part it from the number.
std::string_view take_currency(std::string_view& text) {
  std::string_view sign = take_first(text, signs);
  if (sign.empty()) sign = take_last(text, signs);
  if (sign.empty()) return sign;
  while (!take_first(text, spaces).empty() || !take_last(text, spaces).empty()) {
  }
  return sign;
}

bool is_digit(char character) {
  return character >= '0' && character <= '9';
}

}  // namespace

Amount amount_in(std::string_view cell) {
  Amount amount{cell};
  std::string_view& text = amount.number;
  const bool is_ordinary = !cell.empty() && is_digit(cell.back()) &&
                           is_digit(cell[cell.size() > 1 && cell[0] == '-' ? 1 : 0]);
  if (is_ordinary) return amount;
  amount.bracketed = take_brackets(text);
  amount.currency = take_currency(text);
  if (amount.currency.empty() && !amount.bracketed) {
    amount.sign = text.starts_with('+') ? '+' : '-';
    if (amount.sign == '+') text.remove_prefix(1);
    if (amount.sign == '+' || !take_first(text, minus_signs).empty())
      amount.currency = take_currency(text);
    if (amount.currency.empty()) return {cell};
  } else if (!amount.bracketed) {
    amount.bracketed = take_brackets(text);
    if (text == "-" && !amount.bracketed) text = "0";
  }
  // "(-5)" says it twice, and "(inf)" is no amount.
  const bool signed_twice =
      (amount.bracketed || amount.sign != '\0') && text.find_first_of("0123456789.,") != 0;
  return signed_twice || std::ranges::none_of(text, is_digit) ? Amount{cell} : amount;
}

}  // namespace cudakit::text
