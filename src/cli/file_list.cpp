#include "cli/file_list.hpp"

#include <climits>
#include <new>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/text/text.hpp"
#include "base/threads/machine.hpp"

namespace cudakit::cli {
namespace {

/// What a batch's plan and report hold for each file.
constexpr std::uint64_t bytes_per_name = 1024;

[[noreturn]] void refuse_as_too_long(const std::string& path) {
  fail(
      "--files-from {}: the list is too long for the memory that this process may use; cut it up "
      "with split(1), and run each part",
      path);
}

std::string_view without_line_dressing(std::string_view line) {
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line.find_first_not_of(" \t") == std::string_view::npos ? "" : line;
}

}  // namespace

std::vector<std::string> read_file_list(const std::string& path, bool nul_separated) try {
  const char separator = nul_separated ? '\0' : '\n';
  const std::uint64_t most_names = usable_memory() / bytes_per_name;
  InputFile file(path);
  const Buffer block(1 << 16);
  std::vector<std::string> names;
  std::string rest;
  for (bool ended = false; !ended;) {
    const std::size_t size = file.read(block.span());
    ended = size < block.size();
    std::string text = std::move(rest) + std::string(text_of(block.span().first(size)));
    if (ended) text += separator;
    if (!nul_separated && text.find('\0') != std::string::npos)
      fail_usage("--files-from {}: it has NUL bytes; add -0, or save it as UTF-8", path);
    std::vector<std::string_view> parts = split(text, separator);
    rest = parts.back();
    parts.pop_back();
    if (rest.size() > PATH_MAX) {
      fail_usage("--files-from {}: a name in it is longer than any path; they must be {}", path,
                 nul_separated ? "separated by NUL, or leave out -0" : "one a line");
    }
    for (const std::string_view part : parts) {
      const std::string_view name = nul_separated ? part : without_line_dressing(part);
      if (!name.empty()) names.emplace_back(name == "-" ? "./-" : name);
    }
    if (names.size() > most_names) refuse_as_too_long(path);
  }
  return names;
} catch (const std::bad_alloc&) {
  refuse_as_too_long(path);
}

}  // namespace cudakit::cli
