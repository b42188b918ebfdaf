#include "cli/sweep_values.hpp"

#include <algorithm>

#include "base/text/number_syntax.hpp"
#include "base/text/text.hpp"
#include "cli/values.hpp"
#include "core/host_device.hpp"
#include "lab/kernel/tokens.hpp"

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

}  // namespace

std::vector<Block> parse_blocks(std::string_view text) {
  constexpr const char* forms =
      "blocks of 1 to 1024 threads: 64,128 or 32..1024 or 32..1024:32 or 16x16,32x8";
  const auto shape_of = [](const Block& block) { return std::pair(block.x, block.y.value_or(1)); };
  std::vector<Block> blocks;
  const std::string lower = lower_case(text);
  for (const std::string_view item : split(lower, ',')) {
    const auto sides = split(item, 'x');
    const auto widths = read_range(sides[0]);
    const auto heights = sides.size() == 2 ? read_range(sides[1]) : std::vector<std::uint64_t>{1};
    if (sides.size() > 2 || widths.empty() || heights.empty() ||
        std::max(widths.back(), heights.back()) > largest_block || widths[0] * heights[0] == 0 ||
        widths[0] * heights[0] > largest_block) {
      expected(forms);
    }
    for (const std::uint64_t x : widths) {
      for (const std::uint64_t y : heights) {
        Block block{static_cast<unsigned>(x)};
        if (sides.size() == 2) block.y = static_cast<unsigned>(y);
        if (x * y <= largest_block) add_once(blocks, block, shape_of);
      }
    }
  }
  return blocks;
}

std::vector<lab::Size> parse_lengths(std::string_view text) {
  std::vector<lab::Size> sizes;
  for (const std::string_view item : split(text, ',')) {
    const auto lengths = read_range(item);
    if (lengths.empty()) expected("lengths such as 1e6,2^24,64Mi or 2^16..2^26");
    for (const std::uint64_t n : lengths) add_once(sizes, lab::Size{n});
  }
  return sizes;
}

std::vector<lab::Size> parse_image_sizes(std::string_view text) {
  std::vector<lab::Size> sizes;
  const std::string lower = lower_case(text);
  for (const std::string_view item : split(lower, ',')) {
    const auto sides = split(item, 'x');
    const auto width = whole_number<std::uint32_t>(sides.front());
    const auto height = whole_number<std::uint32_t>(sides.back());
    if (sides.size() != 2 || !width || !height) expected("WxH, such as 1920x1080");
    add_once(sizes, lab::Size::of_image(*width, *height));
  }
  return sizes;
}

std::vector<std::string> parse_names(std::string_view text) {
  const auto names = split(text, ',');
  if (std::ranges::count(names, "") > 0) expected("names with commas between them");
  return {names.begin(), names.end()};
}

std::string parse_identifier(std::string_view text) {
  if (!lab::is_identifier(text)) expected("a name of letters, digits and _");
  return std::string(text);
}

lab::Setting parse_setting(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos) expected("NAME=VALUE");
  // A value may end up in a #define, which is one line.
  if (text != printable(text) || text.ends_with('\\')) expected("one line of UTF-8 text");
  return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

lab::Axis parse_axis(std::string_view text) {
  const lab::Setting setting = text.find('=') == std::string_view::npos
                                   ? lab::Setting{std::string(text), "1"}
                                   : parse_setting(text);
  lab::Axis axis{parse_identifier(setting.name), {}};
  std::string value;
  int depth = 0;
  for (const char character : setting.value + ",") {
    if (character == '(' || character == '[' || character == '{') ++depth;
    if (character == ')' || character == ']' || character == '}') --depth;
    if (character != ',' || depth > 0) {
      value += character;
    } else {
      if (value.ends_with('\\')) expected("no backslash at the end of a value");
      add_once(axis.values, std::exchange(value, ""));
    }
  }
  if (depth != 0) expected("brackets that match");
  return axis;
}

}  // namespace cudakit::cli
