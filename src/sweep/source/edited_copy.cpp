#include "sweep/source/edited_copy.hpp"

#include <algorithm>
#include <filesystem>

#include "base/text/phrase.hpp"
#include "base/text/text.hpp"

namespace cudakit::sweep {
namespace {

using Edits = decltype(Changes::edits);
using Files = std::vector<const SourceFile*>;

/// Returns the lines for the top of the file.
std::string set_macros(const Files& files, Changes& changes) {
  std::string lines;
  for (const Setting& macro : changes.macros) {
    // A header may define it only on some condition, or after it is first used.
    bool at_the_top = true;
    for (const SourceFile* file : files) {
      for (const Definition& own : file->outline.definitions) {
        if (own.name != macro.name) continue;
        changes.edits[own.value.data()] = {own.value, macro.value};
        if (file == files[0] || !own.is_macro) at_the_top = false;
      }
      // nvcc expands no macros there.
      for (const std::string_view count : file->lexed.unroll_counts) {
        if (count == macro.name) changes.edits[count.data()] = {count, macro.value};
      }
    }
    if (at_the_top) lines += fmt::format("#define {} {}\n", macro.name, macro.value);
  }
  return lines;
}

Files files_to_copy(const Files& files, const Edits& edits) {
  Files copied;
  const auto changes = [&](const SourceFile* file) {
    return std::ranges::any_of(edits, [&](const auto& edit) { return file->holds(edit.first); }) ||
           std::ranges::any_of(file->headers, [&](const auto& header) {
             return std::ranges::count(copied, header.second) > 0;
           });
  };
  for (std::size_t before = 1; std::exchange(before, copied.size()) != copied.size();) {
    for (const SourceFile* file : files) {
      if (std::ranges::count(copied, file) == 0 && changes(file)) copied.push_back(file);
    }
  }
  if (copied.empty()) copied.push_back(files[0]);
  return copied;
}

std::string with_edits(const SourceFile& file, const Edits& edits) {
  std::string text = fmt::format("#line 1 \"{}\"\n", name_for_nvcc(file.path));
  const char* copied = file.text.data();
  for (const auto& [start, edit] : edits) {
    if (!file.holds(edit.first) || start < copied) continue;
    text.append(copied, start).append(" " + edit.second);
    text.append(static_cast<std::size_t>(std::ranges::count(edit.first, '\n')), '\n');
    copied = start + edit.first.size();
  }
  return text.append(copied, file.text.data() + file.text.size()) + "\n";
}

}  // namespace

std::string name_for_nvcc(std::string_view path) {
  std::string name = printable(path);
  std::ranges::replace_if(name, [](char each) { return each == '"' || each == '\\'; }, '_');
  return name;
}

EditedCopy edited_copy(const SourceFile& file, Changes changes) {
  const Files files = file.with_headers();
  EditedCopy copy{set_macros(files, changes), {}, {}};
  const Files copied = files_to_copy(files, changes.edits);
  const auto name_of = [&](const SourceFile* header) {
    return fmt::format("cudakit-{}.h", std::ranges::find(copied, header) - copied.begin());
  };
  for (const SourceFile* each : copied) {
    for (const auto& [spelling, header] : each->headers) {
      if (header != &file && std::ranges::count(copied, header) > 0)
        changes.edits[spelling.data()] = {spelling, '"' + name_of(header) + '"'};
    }
    (each == &file ? copy.text : copy.headers[name_of(each)]) += with_edits(*each, changes.edits);
    copy.folders.insert(each == &file ? copy.folders.begin() : copy.folders.end(),
                        std::filesystem::absolute(each->path).parent_path());
  }
  return copy;
}

}  // namespace cudakit::sweep
