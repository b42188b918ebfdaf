#include "cli/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <string>

#include "base/text/number_syntax.hpp"
#include "base/text/text.hpp"
#include "ops/reductions.hpp"

namespace cudakit::cli {

void expected(std::string_view what) {
  throw std::invalid_argument(fmt::format("expected {}", what));
}

std::string parse_name(std::string_view text) {
  if (text.empty() || text.starts_with("--")) expected("a name");
  return std::string(text);
}

std::uint64_t parse_count(std::string_view text) {
  const auto count = read_count(std::string(text));
  if (!count) expected("a whole number from 0 to 2^64 - 1, such as 1000000, 1e6, 2^20 or 64Mi");
  return *count;
}

unsigned parse_between(std::string_view text, unsigned least, unsigned most) {
  const auto value = whole_number<unsigned>(text);
  if (!value || *value < least || *value > most)
    expected(fmt::format("a whole number from {} to {}", least, most));
  return *value;
}

double parse_real(std::string_view text) {
  const auto value = read_real(text);
  if (!value) expected("a number, such as 2 or 1.5");
  return *value;
}

double parse_amount(std::string_view text) {
  const double value = read_real(text).value_or(-1);
  if (!std::isfinite(value) || value < 0) expected("a number from 0 up");
  return value;
}

Scalar parse_scalar(std::string_view text) {
  const auto value = read_scalar(text);
  if (!value) expected("a number, such as 2 or 1.5");
  return *value;
}

Scalar parse_factor(std::string_view text) {
  const auto plain = read_scalar(text);
  return plain ? *plain : Scalar(parse_real_factor(text));
}

double parse_real_factor(std::string_view text) {
  // Whoever writes +20% means 120%, and would get a fifth.
  if (text.starts_with('+') && text.ends_with('%'))
    expected("a percentage of the whole, with no +: 120% is a fifth more");
  const auto value = read_factor(text);
  if (!value) expected("a number, such as 1.5, 120% or 1/255");
  return *value;
}

std::size_t parse_choice(std::string_view text, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) expected("one of " + join(names, ", "));
  return static_cast<std::size_t>(found - names.begin());
}

std::optional<Block> parse_block(std::string_view text) {
  if (text == "auto") return std::nullopt;
  const std::string lower = lower_case(text);
  const auto sides = split(lower, 'x');
  const auto x = whole_number<unsigned>(sides.front());
  const auto y = whole_number<unsigned>(sides.back());
  if (sides.size() > 2 || !x || !y)
    expected("1 to 1024 threads (256), XxY for images (16x16), or auto");
  return Block{*x, sides.size() == 2 ? y : std::nullopt};
}

Device parse_device(std::string_view text) {
  if (text == "auto") return {DeviceKind::automatic};
  if (text == "cpu") return {DeviceKind::cpu};
  if (text == "gpu" || text == "cuda") return {DeviceKind::gpu};
  const auto index = text.starts_with("gpu:") || text.starts_with("cuda:")
                         ? whole_number<std::uint16_t>(text.substr(text.find(':') + 1))
                         : std::nullopt;
  if (!index) expected("auto, cpu, gpu or gpu:N");
  return {DeviceKind::gpu, *index};
}

Shard parse_shard(std::string_view text) {
  const auto parts = split(text, '/');
  const auto index = whole_number<unsigned>(parts.front());
  const auto count = whole_number<unsigned>(parts.back());
  if (parts.size() != 2 || !index || !count) expected("K/N, such as 1/4");
  return {*index, *count};
}

char parse_mark(std::string_view text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return ' ';
  if (text.size() != 1 || std::string_view(",.;:|'_ \t").find(text[0]) == std::string_view::npos) {
    expected("one of , . ; : | ' _ tab space");
  }
  return text[0];
}

DType parse_dtype(std::string_view text) {
  // NumPy counts bytes where cudakit counts bits, so its i8 and u8 are written <i8 and <u8.
  constexpr std::array<std::string_view, 11> spellings{"float16 half f2 <f2",
                                                       "float32 single f4 <f4",
                                                       "float64 double float f8 <f8",
                                                       "int8 byte i1 <i1 |i1",
                                                       "int16 short i2 <i2",
                                                       "int32 intc i4 <i4",
                                                       "int64 int long longlong <i8",
                                                       "uint8 ubyte u1 <u1 |u1",
                                                       "uint16 ushort u2 <u2",
                                                       "uint32 uintc u4 <u4",
                                                       "uint64 uint ulong ulonglong <u8"};
  for (std::size_t k = 0; k < spellings.size(); ++k) {
    if (text == type_facts[k].name || std::ranges::count(split(spellings[k], ' '), text) > 0)
      return type_facts[k].dtype;
  }
  if (text == "bf16" || text == "bfloat16") return DType::bf16;
  expected(
      "one of f16, bf16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64, or NumPy's name for it");
}

void parse_fill(std::string_view text, Generated& generated) {
  if (text == "random" || text == "iota") {
    generated.fill = text == "iota" ? Fill::iota : Fill::random;
    return;
  }
  const auto parts = split(text, ',');
  if (parts.size() > 2 || !read_real(parts.front()) || !read_real(parts.back()))
    expected("random, iota, a number X, or two numbers X,Y");
  generated.fill = Fill::constant;
  generated.constants = {parse_scalar(parts.front()), parse_scalar(parts.back())};
}

std::vector<Statistic> parse_reductions(std::string_view text) {
  const std::vector<std::string> names = reduction_names();
  std::vector<Statistic> statistics;
  for (const std::string_view name : split(text, ',')) {
    const auto known = std::ranges::find(names, name);
    const bool is_decimal = name.find_first_not_of("0123456789.", 1) == std::string_view::npos;
    const double percent =
        name.starts_with('p') && is_decimal ? read_real(name.substr(1)).value_or(-1) : -1;
    if (name == "summary") {
      std::ranges::copy(parse_reductions("count,nans,mean,std,min,p25,median,p75,max"),
                        std::back_inserter(statistics));
    } else if (known != names.end()) {
      statistics.emplace_back(static_cast<Reduction>(known - names.begin()));
    } else if (percent >= 0 && percent <= 100) {
      statistics.emplace_back(Percentile{percent});
    } else {
      expected("one of " + join(names, ", ") + ", summary, or a percentile from p0 to p100");
    }
  }
  return statistics;
}

std::vector<int> parse_axes(std::string_view text) {
  std::vector<int> axes;
  for (const std::string_view item : split(text, ',')) {
    const auto axis = whole_number<int>(item);
    if (!axis) expected("axes such as 0, -1 or 0,1,2");
    axes.push_back(*axis);
  }
  return axes;
}

}  // namespace cudakit::cli
