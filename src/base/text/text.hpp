#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cudakit {

/// Nothing unless all of the text is a decimal number of that type.
template <class Integer>
std::optional<Integer> whole_number(std::string_view text) {
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

std::vector<std::string_view> split(std::string_view text, char separator);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

/// The last component's extension in lower case, with its dot; empty if it has none.
std::string extension_of(std::string_view path);

/// "1.50 GiB".
std::string format_bytes(double bytes);

/// "1,000,000".
std::string with_commas(std::uint64_t number);

/// "1 file", "2 files".
std::string counted(std::uint64_t count, std::string_view noun);

/// As one word for a POSIX shell.
std::string shell_quoted(std::string_view text);

/// For a cell of a table: with ' before it, if a spreadsheet would take it for a formula.
std::string inert_name(std::string_view name);
/// The same for a path, which gets ./ and so still leads to its file.
std::string inert_path(std::string_view path);

/// Escapes control characters and invalid UTF-8, so that a name cannot break a line or drive a
/// terminal.
std::string printable(std::string_view text);

}  // namespace cudakit
