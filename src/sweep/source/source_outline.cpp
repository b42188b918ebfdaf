#include "sweep/source/source_outline.hpp"

#include <algorithm>
#include <array>

namespace cudakit::sweep {
namespace {

using Range = TokenRange;

std::string declared_name(Range declaration) {
  constexpr std::array<std::string_view, 14> type_words{
      "const", "volatile", "unsigned", "signed", "int",  "long",         "short",
      "char",  "float",    "double",   "bool",   "void", "__restrict__", "__restrict"};
  // In float (*name)[3], the name is the last word before the bracket that closes.
  const auto end = std::ranges::find_if(declaration, [](std::string_view token) {
    return token == "=" || token == "[" || token == ")";
  });
  if (end - declaration.begin() < 2 || !is_identifier(end[-1]) || has(type_words, end[-1]) ||
      end[-2] == "::")
    return "";
  return std::string(end[-1]);
}

class Reader {
 public:
  explicit Reader(const Lexed& lexed) : lexed_(lexed) {}

  SourceOutline read() {
    const Range tokens = lexed_.tokens;
    outline_.definitions = lexed_.macros;
    for (std::size_t start = 0, at = 0; at < tokens.size(); ++at) {
      const Range head = tokens.subspan(start, at - start);
      if (tokens[at] == ";") {
        read_constants(head);
        read_constant_memory(head);
        if (has(head, "__shared__")) add_helper(head);
      } else if (tokens[at] == "}") {
        if (!scopes_.empty()) scopes_.pop_back();
      } else if (tokens[at] != "{") {
        continue;
      } else if (!enter_scope(head)) {
        if (!head.empty() && head.back() == "=") read_constant_memory(head);
        read_function(head, inside(tokens, at, "}"));
        at = closing(tokens, at, "}");
      }
      start = at + 1;
    }
    return outline_;
  }

 private:
  /// A namespace, or an extern "C" block.
  bool enter_scope(Range head) {
    const auto keyword = std::ranges::find(head, "namespace");
    if (keyword == head.end() && (head.empty() || !head.back().starts_with('"'))) return false;
    std::string& scope = scopes_.emplace_back();
    for (auto word = keyword; word != head.end(); ++word) scope += word == keyword ? "" : *word;
    if (!scope.empty()) scope += "::";
    return true;
  }

  void read_constants(Range declaration) {
    if (!has(declaration, "const") && !has(declaration, "constexpr")) return;
    for (const Range part : split_at_commas(declaration)) {
      const auto equals = std::ranges::find(part, "=");
      if (equals == part.begin() || part.end() - equals < 2 || !is_identifier(equals[-1]) ||
          has({part.begin(), equals}, "(") || has({part.begin(), equals}, ")"))
        continue;
      outline_.definitions.push_back({equals[-1], {equals[1].begin(), part.back().end()}});
    }
  }

  void read_constant_memory(Range declaration) {
    if (!has(declaration, "__constant__")) return;
    for (const Range part : split_at_commas(declaration)) {
      const auto end = std::min(std::ranges::find(part, "["), std::ranges::find(part, "="));
      if (end == part.begin()) continue;
      outline_.constants.push_back(end[-1]);
      if (!has(part, "=")) outline_.unset_constants.push_back(end[-1]);
    }
  }

  /// Inside a kernel, only a plain "const int NAME = 256;" is taken for a setting.
  void read_local_constants(Range body) {
    for (std::size_t at = 0; at + 5 < body.size(); ++at) {
      const Range statement = body.subspan(at, 6);
      if (statement[3] == "=" && !is_identifier(statement[4]) && statement[5] == ";")
        read_constants(statement.first(5));
    }
  }

  void add_helper(Range code) {
    outline_.helpers.insert(outline_.helpers.end(), code.begin(), code.end());
  }

  void read_function(Range head, Range body) {
    if (!has(head, "__global__")) {
      if (has(head, "__device__") || has(body, "__device__")) add_helper(body);
      return;
    }
    read_local_constants(body);
    KernelOutline kernel{.name = "", .body = {body.begin(), body.end()}};
    for (std::size_t at = 1; at < head.size(); ++at) {
      if (head[at] == "<" && head[at - 1] == "template") {
        for (const Range part : split_at_commas(inside(head, at, ">"))) {
          kernel.template_parameters.push_back(
              {declared_name(part), part[0] == "class" || part[0] == "typename", has(part, "=")});
        }
        at = closing(head, at, ">");
      } else if (head[at] == "(") {
        // Not __launch_bounds__(...) or another attribute, nor a template's specialisation.
        const std::string_view before = head[at - 1];
        if (is_identifier(before) && !before.starts_with("__") && before != "noexcept")
          read_signature(before, inside(head, at, ")"), kernel);
        at = closing(head, at, ")");
      }
    }
    // Two of one name are the branches of an #if.
    if (!kernel.name.empty() &&
        std::ranges::count(outline_.kernels, kernel.name, &KernelOutline::name) == 0) {
      outline_.kernels.push_back(std::move(kernel));
    }
  }

  void read_signature(std::string_view name, Range parameters, KernelOutline& kernel) const {
    kernel.name.clear();
    for (const std::string& scope : scopes_) kernel.name += scope;
    kernel.name += name;
    kernel.parameters.clear();
    kernel.integers.clear();
    for (const Range part : split_at_commas(parameters)) {
      if (part.size() == 1 && part[0] == "void") continue;
      kernel.parameters.push_back(declared_name(part));
      if (!has(part, "*") && !has(part, "[") && !has(part, "float") && !has(part, "double"))
        kernel.integers.push_back(declared_name(part));
    }
  }

  const Lexed& lexed_;
  std::vector<std::string> scopes_;
  SourceOutline outline_;
};

}  // namespace

SourceOutline outline_source(const Lexed& source) {
  return Reader(source).read();
}

Tokens with_definitions(Tokens code, std::vector<Definition> definitions) {
  for (std::size_t at = 0; at < code.size(); ++at) {
    std::erase_if(definitions, [&, name = code[at]](const Definition& definition) {
      if (definition.name == name)
        std::ranges::copy(lex(definition.value).tokens, std::back_inserter(code));
      return definition.name == name;
    });
  }
  return code;
}

bool is_called(std::string_view kernel, const std::string& name) {
  return kernel == name || kernel.ends_with("::" + name);
}

}  // namespace cudakit::sweep
