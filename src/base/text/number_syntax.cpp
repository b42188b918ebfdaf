#include "base/text/number_syntax.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/text/text.hpp"

namespace cudakit {
namespace {

/// value * base^power; nothing on overflow.
std::optional<std::uint64_t> scaled(std::optional<std::uint64_t> value, std::uint64_t base,
                                    unsigned power) {
  for (; value && power > 0; --power) {
    if (__builtin_mul_overflow(*value, base, &*value)) return std::nullopt;
  }
  return value;
}

}  // namespace

// In integers throughout, so that 1.1e3 is exactly 1100 and 1.5 is refused.
std::optional<std::uint64_t> read_count(std::string text) {
  std::erase(text, '_');
  if (const auto parts = split(text, '^'); parts.size() == 2) {
    const auto base = whole_number<std::uint64_t>(parts[0]);
    const auto power = whole_number<std::uint8_t>(parts[1]);
    return base && power ? scaled(1, *base, *power) : std::nullopt;
  }
  const std::size_t digits_end = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string digits = text.substr(0, digits_end);
  const std::string suffix = text.substr(digits_end);
  unsigned decimals = 0;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    decimals = static_cast<unsigned>(digits.erase(point, 1).size() - point);
  }

  auto value = whole_number<std::uint64_t>(digits);
  if (suffix.starts_with('e') || suffix.starts_with('E')) {
    const auto power = whole_number<std::uint8_t>(suffix.substr(suffix[1] == '+' ? 2 : 1));
    value = power ? scaled(value, 10, *power) : std::nullopt;
  } else if (!suffix.empty()) {
    const std::size_t prefix = std::string_view("KMGT").find(suffix[0] == 'k' ? 'K' : suffix[0]);
    const std::string binary = suffix.substr(1);
    if (prefix == std::string_view::npos || (!binary.empty() && binary != "i")) return std::nullopt;
    value = scaled(value, binary.empty() ? 1000 : 1024, static_cast<unsigned>(prefix) + 1);
  }
  const auto divisor = scaled(1, 10, decimals);
  return value && divisor && *value % *divisor == 0 ? std::optional(*value / *divisor)
                                                    : std::nullopt;
}

std::optional<double> read_real(std::string_view text) {
  const std::string terminated(text);
  char* end = nullptr;
  // strtod, unlike from_chars, takes +1 and rounds 1e999 as Python does.
  const double value = std::strtod(terminated.c_str(), &end);
  return !text.empty() && *end == '\0' ? std::optional(value) : std::nullopt;
}

std::optional<double> read_factor(std::string_view text) {
  // By the exponent, so that 12.3% is rounded once, to what 0.123 is.
  if (text.ends_with('%')) return read_real(std::string(text.substr(0, text.size() - 1)) + "e-2");
  const auto parts = split(text, '/');
  if (parts.size() != 2) return read_real(text);
  const std::optional<double> above = read_real(parts[0]);
  const std::optional<double> below = read_real(parts[1]);
  if (!above || !below || !std::isfinite(*above / *below)) return std::nullopt;
  return *above / *below;
}

std::optional<Scalar> read_scalar(std::string_view text) {
  const std::string_view digits =
      text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
  if (const auto value = whole_number<std::int64_t>(digits)) return *value;
  if (const auto value = whole_number<std::uint64_t>(digits)) return *value;
  const std::optional<double> real = read_real(text);
  if (real && digits.find_first_not_of("-0123456789") == std::string_view::npos)
    return HugeInteger{*real};
  return real;
}

}  // namespace cudakit
