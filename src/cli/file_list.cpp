#include "cli/file_list.hpp"

#include <algorithm>
#include <climits>
#include <filesystem>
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

/// Editors and spreadsheets leave blanks after a name. A file that really has them keeps them.
std::string name_on(std::string_view line) {
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  const std::string_view bare = line.substr(0, line.find_last_not_of(" \t") + 1);
  std::error_code ignored;
  return std::string(bare == line || !std::filesystem::exists(line, ignored) ? bare : line);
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
    if (!nul_separated) std::ranges::replace(text, '\r', '\n');
    std::vector<std::string_view> parts = split(text, separator);
    rest = parts.back();
    parts.pop_back();
    if (rest.size() > PATH_MAX) {
      fail_usage("--files-from {}: a name in it is longer than any path; they must be {}", path,
                 nul_separated ? "separated by NUL, or leave out -0" : "one a line");
    }
    for (const std::string_view part : parts) {
      const std::string name = nul_separated ? std::string(part) : name_on(part);
      if (!name.empty()) names.emplace_back(name == "-" ? "./-" : name);
    }
    if (names.size() > most_names) refuse_as_too_long(path);
  }
  return names;
} catch (const std::bad_alloc&) {
  refuse_as_too_long(path);
}

}  // namespace cudakit::cli
