#include "base/text/text.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/text/phrase.hpp"

namespace cudakit {
namespace {

/// The length of the printable UTF-8 character that starts `text`, or 0.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  // The two-byte minimum also leaves out the C1 controls.
  constexpr std::array<char32_t, 5> smallest{0, 0, 0xa0, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= smallest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

/// A spreadsheet takes off blanks and quotes before it looks.
bool could_be_formula(std::string_view cell) {
  const std::size_t start = cell.find_first_not_of(" \"");
  return start != std::string_view::npos && cell.find_first_of("=+-@") == start;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) text += separator;
    text += parts[i];
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& letter : upper) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return upper;
}

std::string extension_of(std::string_view path) {
  const std::size_t dot = path.find_last_of("./");
  return dot != std::string_view::npos && path[dot] == '.' ? lower_case(path.substr(dot)) : "";
}

std::string format_bytes(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, units[unit]);
}

std::string with_commas(std::uint64_t number) {
  return number < 1000 ? std::to_string(number)
                       : fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shell_quoted(std::string_view text) {
  const bool plain = std::ranges::all_of(lower_case(text), [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '-' && c <= '9') || c == '_';
  });
  const auto parts = split(text, '\'');
  return plain ? std::string(text)
               : fmt::format("'{}'", join({parts.begin(), parts.end()}, "'\\''"));
}

std::string inert_name(std::string_view name) {
  return fmt::format("{}{}", could_be_formula(name) ? "'" : "", name);
}

std::string inert_path(std::string_view path) {
  return fmt::format("{}{}", could_be_formula(path) && path != "-" ? "./" : "", path);
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    if (const std::size_t length = printable_length(text); length > 0) {
      safe += text.substr(0, length);
      text.remove_prefix(length);
    } else {
      const std::size_t named = std::string_view("\t\n\r").find(text[0]);
      safe += named != std::string_view::npos
                  ? std::string{'\\', "tnr"[named]}
                  : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
      text.remove_prefix(1);
    }
  }
  return safe;
}

}  // namespace cudakit
