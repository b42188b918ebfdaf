// Numbers as people write them.
#pragma once

#include <fast_float/fast_float.h>

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "core/element.hpp"

namespace cudakit::text {

struct Notation {
  char decimal = '.';
  char thousands = '\0';  ///< None. If there is one, its groups must be of three digits.
  /// No number so far has had a point, and a later 1.234 could be 1234.
  bool point_is_doubtful = false;
};

/// Reads a number as programs write it, correctly rounded. Returns where it ends, or null.
template <class T>
const char* scan_number(const char* first, const char* last, char decimal, T& value) {
  if constexpr (std::is_integral_v<T>) {
    const auto [end, error] = std::from_chars(first, last, value);
    return error == std::errc() ? end : nullptr;
  } else {
    std::conditional_t<std::is_same_v<T, float>, float, double> real = 0;
    // Out of range, it gives 0 or an infinity, as Python does.
    const auto [end, error] = fast_float::from_chars_advanced(
        first, last, real, fast_float::parse_options{fast_float::chars_format::general, decimal});
    value = cast<T>(real);
    return error != std::errc::invalid_argument ? end : nullptr;
  }
}

/// The cell with a decimal point, an ASCII sign, and no groups or currency. Nothing if it breaks
/// the notation.
std::optional<std::string> in_plain_notation(std::string_view cell, Notation notation);

/// "1200" for "1.2e3". Nothing unless the plain `number` is exactly whole, and of a sane length.
std::optional<std::string> as_whole_number(const std::string& number);

/// Nothing unless the whole cell is one number, and T has it or can round it.
template <class T>
std::optional<T> parse_number(std::string_view cell, Notation notation) {
  const auto scan_all = [](std::string_view text, char decimal) -> std::optional<T> {
    T value{};
    const char* end = text.data() + text.size();
    if (text.empty() || scan_number(&text.front(), end, decimal, value) != end) return std::nullopt;
    return value;
  };
  if (const auto value = scan_all(cell, notation.decimal)) return value;
  std::optional<std::string> plain = in_plain_notation(cell, notation);
  if (plain && std::is_integral_v<T>) plain = as_whole_number(*plain);
  return plain ? scan_all(*plain, '.') : std::nullopt;
}

/// Empty, or a word that R, SQL, pandas or a spreadsheet writes for a missing value.
bool is_missing(std::string_view cell);

/// A value that cannot be read, such as 3kg, ~5 or EUR12, and not a word with a digit, such as CO2.
bool resembles_a_number(std::string_view cell);

/// In any notation.
bool could_be_number(std::string_view cell);

}  // namespace cudakit::text
