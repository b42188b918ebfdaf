#include "array/text/number_text.hpp"

#include <fmt/compile.h>

#include <array>
#include <atomic>
#include <charconv>
#include <cmath>

namespace cudakit {
namespace {

constexpr std::size_t longest_number = 24;  // -1.2345678901234567e-308

/// The decimal with the fewest digits that rounds to `value`, which is positive and finite.
template <ShortFloat T>
double fewest_digits(T value) {
  const double exact = widen(value);
  for (int decimals = 0;; ++decimals) {
    // Below a power of two the values lie closer, so only a decimal above it may be near enough.
    for (const double nudge : {1.0, 1 + std::ldexp(0.5, -significant_bits<T>)}) {
      const std::string text = fmt::format("{:.{}e}", exact * nudge, decimals);
      double rounded = 0;
      std::from_chars(text.data(), text.data() + text.size(), rounded);
      if (cast<T>(rounded).bits == value.bits) return rounded;
    }
  }
}

template <ShortFloat T>
double printable_form(T value) {
  static std::array<std::atomic<double>, 0x8000> known;
  const T magnitude{static_cast<std::uint16_t>(value.bits & 0x7fff)};
  if (magnitude.bits == 0 || !is_finite(value)) return widen(value);
  if (known[magnitude.bits] == 0) known[magnitude.bits] = fewest_digits(magnitude);
  return std::copysign(known[magnitude.bits].load(), double{widen(value)});
}

template <class T>
char* write_number(char* to, T value) {
  if constexpr (ShortFloat<T>) {
    return write_number(to, printable_form(value));
  } else {
    if (is_nan(value)) return std::copy_n("nan", 3, to);
    return fmt::format_to(to, FMT_COMPILE("{}"), +value);
  }
}

}  // namespace

void append_as_text(std::string& text, const void* values, DType dtype, std::uint64_t first,
                    std::size_t count, std::uint64_t columns, char separator) {
  std::array<char, 1 << 12> block{};
  char* end = block.data();
  std::uint64_t column = first % columns;
  with_type(dtype, [&]<class T>(T) {
    for (const T value : std::span(static_cast<const T*>(values), count)) {
      end = write_number(end, value);
      if (++column == columns) column = 0;
      *end++ = column == 0 ? '\n' : separator;
      if (end + longest_number < &block.back()) continue;
      text.append(block.data(), end);
      end = block.data();
    }
  });
  text.append(block.data(), end);
}

std::string format_element(const void* value, DType dtype) {
  std::string text;
  append_as_text(text, value, dtype, 0, 1);
  text.pop_back();
  return text;
}

std::string format_answer(const Answer& answer, DType dtype) {
  if (answer.is_integer) return fmt::format("{}", answer.integer);
  return with_type(is_float(dtype) ? dtype : DType::f64, [&]<class T>(T) {
    const T value = cast<T>(answer.real);
    return format_element(&value, dtype_of<T>);
  });
}

Value reported_value(const Statistic& statistic, const Answer& answer, DType dtype) {
  return {name_of(statistic), answer.real,
          format_answer(answer, operation_of(statistic).is_an_element ? dtype : DType::f64),
          answer.is_integer};
}

}  // namespace cudakit
