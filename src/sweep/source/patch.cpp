#include "sweep/source/patch.hpp"

#include <filesystem>

#include "base/text/phrase.hpp"
#include "base/text/text.hpp"
#include "sweep/source/tracer.hpp"

namespace cudakit::sweep {
namespace {

namespace fs = std::filesystem;

/// Each with its line end, if it has one.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

/// As git quotes a name that has more than plain characters.
std::string quoted_path(const std::string& path) {
  std::string text;
  for (const unsigned char byte : path) {
    const bool is_plain = byte >= ' ' && byte < 127 && byte != '"' && byte != '\\';
    text += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:03o}", byte);
  }
  return text == path && path.find(' ') == std::string::npos ? path : '"' + text + '"';
}

/// The texts have as many lines as each other.
std::string hunks_between(std::string_view old_text, std::string_view new_text) {
  constexpr std::size_t context = 3;
  const auto before = lines_of(old_text);
  const auto after = lines_of(new_text);
  const auto is_shown = [&](std::size_t k) {
    for (std::size_t j = k - std::min(k, context); j < std::min(k + context + 1, before.size());
         ++j) {
      if (before[j] != after.at(j)) return true;
    }
    return false;
  };
  const auto marked = [](char mark, std::string_view line) {
    return fmt::format("{}{}{}", mark, line,
                       line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
  };
  std::string hunks;
  for (std::size_t k = 0; k < before.size(); ++k) {
    const std::size_t first = k;
    std::string body;
    for (; k < before.size() && is_shown(k); ++k)
      body += before[k] == after[k] ? marked(' ', before[k])
                                    : marked('-', before[k]) + marked('+', after[k]);
    if (k > first) hunks += fmt::format("@@ -{0},{1} +{0},{1} @@\n{2}", first + 1, k - first, body);
  }
  return hunks;
}

}  // namespace

Changes as_edits(const SourceFiles& sources, Changes changes, const std::vector<Setting>& given) {
  std::erase_if(changes.macros, [&](const Setting& macro) {
    std::vector<Definition> own = sources.definitions();
    std::erase_if(own, [&](const Definition& each) { return each.name != macro.name; });
    bool is_edited = false;
    for (const Definition& definition : own) {
      // Of the branches of an #if, only the plain numbers are changed.
      const std::optional<BlockConstant> number = as_literal(lex(definition.value).tokens);
      const std::string_view place = number ? number->place : definition.value;
      if (std::ranges::count(given, macro) > 0 || (!number && own.size() > 1) || place.empty() ||
          place.find('\n') != std::string_view::npos)
        continue;
      changes.edits[place.data()] = {place, macro.value};
      is_edited = true;
    }
    return is_edited;
  });
  return changes;
}

Patch make_patch(const SourceFiles& sources, const Changes& changes) {
  std::map<fs::path, std::string> hunks;
  fs::path root = fs::current_path();
  for (const SourceFile& file : sources.all()) {
    std::string edited = file.text;
    for (auto edit = changes.edits.rbegin(); edit != changes.edits.rend(); ++edit) {
      const auto& [place, value] = edit->second;
      if (file.holds(place))
        edited.replace(static_cast<std::size_t>(place.data() - file.text.data()), place.size(),
                       value);
    }
    if (edited == file.text) continue;
    const fs::path path = fs::canonical(file.path);
    hunks[path] = hunks_between(file.byte_order_mark + file.text, file.byte_order_mark + edited);
    while (*path.lexically_relative(root).begin() == "..") root = root.parent_path();
  }
  Patch patch{"", root.lexically_relative(fs::current_path())};
  for (const auto& [path, text] : hunks) {
    const std::string name = path.lexically_relative(root);
    patch.diff +=
        fmt::format("--- {}\n+++ {}\n{}", quoted_path("a/" + name), quoted_path("b/" + name), text);
  }
  return patch;
}

}  // namespace cudakit::sweep
