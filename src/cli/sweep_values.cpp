#include "cli/sweep_values.hpp"

#include <algorithm>
#include <span>

#include "base/text/number_syntax.hpp"
#include "base/text/text.hpp"
#include "cli/values.hpp"
#include "core/host_device.hpp"
#include "sweep/source/tokens.hpp"

namespace cudakit::cli {
namespace {

constexpr std::size_t longest_list = 4096;

template <class T, class Key = std::identity>
void add_once(std::vector<T>& list, const T& item, Key key = {}) {
  if (std::ranges::count(list, std::invoke(key, item), key) == 0) list.push_back(item);
  if (list.size() > longest_list) expected("at most 4096 of them");
}

/// Empty if it is no number or range.
std::vector<std::uint64_t> read_range(std::string_view text) {
  const std::size_t dots = text.find("..");
  const auto first = read_count(std::string(text.substr(0, dots)));
  if (dots == std::string_view::npos || !first)
    return first ? std::vector{*first} : std::vector<std::uint64_t>{};
  const auto parts = split(text.substr(dots + 2), ':');
  const std::uint64_t last = read_count(std::string(parts[0])).value_or(0);
  const std::uint64_t step = parts.size() == 2 ? read_count(std::string(parts[1])).value_or(0) : 0;
  std::vector<std::uint64_t> values;
  if (*first == 0 || *first > last || parts.size() != (step == 0 ? 1 : 2)) return values;
  for (std::uint64_t value = *first;; value += step != 0 ? step : value) {
    add_once(values, value);
    if (last - value < (step != 0 ? step : value)) return values;
  }
}

/// A comma inside brackets is part of a value.
std::vector<std::string> split_outside_brackets(std::string_view text) {
  std::vector<std::string> values(1);
  int depth = 0;
  for (const char character : text) {
    if (character == '(' || character == '[' || character == '{') ++depth;
    if (character == ')' || character == ']' || character == '}') --depth;
    if (character != ',' || depth > 0) {
      values.back() += character;
    } else {
      values.emplace_back();
    }
  }
  if (depth != 0) expected("brackets that match");
  return values;
}

/// The lengths of x, y and z that one item of --blocks spans.
std::array<std::vector<std::uint64_t>, 3> read_sides(std::span<const std::string_view> sides) {
  constexpr const char* forms =
      "blocks of 1 to 1024 threads: 64,128 or 32..1024 or 32..1024:32 or 16x16,32x8 or 8x8x4 (at "
      "most 64 deep)";
  constexpr std::uint64_t deepest = 64;
  std::array<std::vector<std::uint64_t>, 3> values;
  if (sides.size() > values.size()) expected(forms);
  for (std::size_t k = 0; k < values.size(); ++k) {
    values[k] = read_range(k < sides.size() ? sides[k] : "1");
    if (values[k].empty() || values[k][0] == 0 ||
        values[k].back() > (k < 2 ? largest_block : deepest))
      expected(forms);
  }
  if (values[0][0] * values[1][0] * values[2][0] > largest_block) expected(forms);
  return values;
}

}  // namespace

std::vector<sweep::BlockShape> parse_blocks(std::string_view text) {
  std::vector<sweep::BlockShape> blocks;
  const std::string lower = lower_case(text);
  for (const std::string_view item : split(lower, ',')) {
    const auto sides = split(item, 'x');
    const auto [widths, heights, depths] = read_sides(sides);
    for (const std::uint64_t x : widths) {
      for (const std::uint64_t y : heights) {
        for (const std::uint64_t z : depths) {
          if (x * y * z > largest_block) break;
          sweep::BlockShape block{{static_cast<unsigned>(x)}, static_cast<unsigned>(z)};
          if (sides.size() > 1) block.y = static_cast<unsigned>(y);
          add_once(blocks, block, &sweep::BlockShape::sides);
        }
      }
    }
  }
  return blocks;
}

std::vector<sweep::Size> parse_lengths(std::string_view text) {
  std::vector<sweep::Size> sizes;
  for (const std::string_view item : split(text, ',')) {
    const auto lengths = read_range(item);
    if (lengths.empty()) expected("lengths such as 1e6,2^24,64Mi or 2^16..2^26");
    for (const std::uint64_t n : lengths) add_once(sizes, sweep::Size{n});
  }
  return sizes;
}

std::vector<sweep::Size> parse_image_sizes(std::string_view text) {
  std::vector<sweep::Size> sizes;
  const std::string lower = lower_case(text);
  for (const std::string_view item : split(lower, ',')) {
    const auto sides = split(item, 'x');
    std::array<std::uint32_t, 3> lengths{};
    double cells = 1;
    for (std::size_t k = 0; k < std::max<std::size_t>(sides.size(), 2); ++k) {
      const auto length = k < std::min(sides.size(), lengths.size())
                              ? whole_number<std::uint32_t>(sides[k])
                              : std::nullopt;
      if (!length) expected("WxH, such as 1920x1080, or WxHxD");
      cells *= lengths[k] = *length;
    }
    // Too many cells are refused later, and must not wrap round to few.
    add_once(sizes, sweep::Size{static_cast<std::uint64_t>(std::min(cells, 0x1p63)), lengths[0],
                                lengths[1], lengths[2]});
  }
  return sizes;
}

std::vector<std::string> parse_names(std::string_view text) {
  const auto names = split(text, ',');
  if (std::ranges::count(names, "") > 0) expected("names with commas between them");
  return {names.begin(), names.end()};
}

std::string parse_identifier(std::string_view text) {
  if (!sweep::is_identifier(text)) expected("a name of letters, digits and _");
  return std::string(text);
}

void parse_block_macros(std::string_view text, sweep::KernelOptions& options) {
  if (text.find('=') == std::string_view::npos) {
    options.block_macro = parse_identifier(text);
    return;
  }
  for (const std::string_view item : split(text, ',')) {
    const sweep::Setting setting = parse_setting(item);
    const std::size_t side = std::string_view("xyz").find(lower_case(setting.name));
    if (setting.name.size() != 1 || side == std::string_view::npos)
      expected("NAME, or x=NAME,y=NAME,z=NAME");
    options.side_macros[side] = parse_identifier(setting.value);
  }
}

void parse_grid(std::string_view text, sweep::CallOptions& call, Options& options) {
  options.grid = read_count(std::string(text));
  if (options.grid) return;
  call.grid = split_outside_brackets(text);
  if (call.grid.size() > 3 || std::ranges::count(call.grid, "") > 0)
    expected("a count, or one to three expressions");
}

sweep::Setting parse_setting(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos) expected("NAME=VALUE");
  // A value may end up in a #define, which is one line.
  if (text != printable(text) || text.ends_with('\\')) expected("one line of UTF-8 text");
  return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

sweep::MacroValues parse_axis(std::string_view text) {
  const sweep::Setting setting = text.find('=') == std::string_view::npos
                                     ? sweep::Setting{std::string(text), "1"}
                                     : parse_setting(text);
  sweep::MacroValues axis{parse_identifier(setting.name), {}};
  for (const std::string& value : split_outside_brackets(setting.value)) {
    if (value.ends_with('\\')) expected("no backslash at the end of a value");
    add_once(axis.values, value);
  }
  return axis;
}

}  // namespace cudakit::cli
