#include "array/text/numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <clocale>
#include <cstdlib>
#include <string>

namespace cudakit::text {
namespace {

template <class T>
std::optional<T> parse_plain(std::string_view cell) {
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  T value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error == std::errc::invalid_argument || end != cell.data() + cell.size()) return std::nullopt;
  if (error == std::errc()) return value;
  // from_chars does not say whether it was too large or too small.
  static const locale_t plain = newlocale(LC_NUMERIC_MASK, "C", nullptr);
  return static_cast<T>(strtod_l(std::string(cell).c_str(), nullptr, plain));
}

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

}  // namespace

template <class T>
std::optional<T> parse_number(std::string_view cell, Notation notation) {
  if (notation.decimal == '.') {
    if (const auto value = parse_plain<T>(cell)) return value;
  }
  std::string number(cell);
  replace_all(number, "\u2212", '-');
  for (const char* space : {"\u00a0", "\u202f", "\xa0"}) replace_all(number, space, ' ');
  if (notation.thousands != '\0' && !ungroup(number, notation)) return std::nullopt;
  if (notation.decimal != '.' && number.find('.') != std::string::npos) return std::nullopt;
  std::ranges::replace(number, notation.decimal, '.');
  return parse_plain<T>(number);
}

template std::optional<float> parse_number(std::string_view cell, Notation notation);
template std::optional<double> parse_number(std::string_view cell, Notation notation);

bool could_be_number(std::string_view cell) {
  constexpr std::array<Notation, 5> notations{
      {{'.', ','}, {',', '.'}, {'.', ' '}, {',', ' '}, {'.', '\''}}};
  return std::ranges::any_of(notations, [&](Notation notation) {
    return parse_number<double>(cell, notation).has_value();
  });
}

}  // namespace cudakit::text
