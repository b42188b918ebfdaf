#include "sweep/source/tracer.hpp"

#include <algorithm>

#include "base/text/text.hpp"

namespace cudakit::sweep {
namespace {

constexpr int deepest = 12;

/// How often the name is a factor of the value; 0 if it is a divisor, or the value is no product.
unsigned power_of(std::string_view name, TokenRange value) {
  const auto is_other_operator = [](std::string_view token) {
    return token.find_first_of("+-<>?,%&|^[") == 0;
  };
  const TokenRange divisor(std::ranges::find(value, "/"), value.end());
  return has(divisor, name) || std::ranges::any_of(value, is_other_operator)
             ? 0
             : static_cast<unsigned>(std::ranges::count(value, name));
}

std::vector<Tokens> list_of(TokenRange values) {
  std::vector<Tokens> list;
  for (const TokenRange part : split_at_commas(values, ListOf::values))
    list.emplace_back(part.begin(), part.end());
  return list;
}

}  // namespace

std::optional<BlockConstant> as_literal(TokenRange value) {
  while (value.size() > 2 && value[0] == "(" && value.back() == ")")
    value = value.subspan(1, value.size() - 2);
  if (value.size() != 1) return std::nullopt;
  const std::string_view digits = value[0].substr(0, value[0].find_first_of("uUlL"));
  const std::uint64_t number = whole_number<std::uint64_t>(digits).value_or(0);
  return number > 0 ? std::optional(BlockConstant{"", number, digits}) : std::nullopt;
}

Tracer::Tracer(const SourceFiles& sources, const SourceFile& file, std::size_t launch,
               const std::vector<Setting>& macros)
    : tokens_(file.lexed.tokens),
      launch_(launch),
      macros_(macros),
      definitions_(file.whole_outline().definitions) {
  std::ranges::copy(sources.definitions(), std::back_inserter(definitions_));
}

std::vector<Tokens> Tracer::sides_of(TokenRange value, int depth) const {
  if (value.size() > 2 && value[0] == "dim3") value = value.subspan(1);
  if (value.size() > 2 && (value[0] == "(" || value[0] == "{") &&
      closing(value, 0, value[0] == "(" ? ")" : "}") == value.size() - 1)
    return list_of(value.subspan(1, value.size() - 2));
  if (value.size() == 1 && depth < deepest) {
    std::vector<Tokens> sides = meaning_of(value[0]).sides;
    if (sides.size() > 1) return sides;
    if (sides.size() == 1) {
      if (std::vector<Tokens> inner = sides_of(sides[0], depth + 1); inner.size() > 1) return inner;
    }
  }
  return {{value.begin(), value.end()}};
}

std::optional<BlockConstant> Tracer::constant_in(TokenRange value, int depth) const {
  if (std::optional<BlockConstant> literal = as_literal(value); literal || depth == deepest)
    return literal;
  std::optional<BlockConstant> last_resort;
  for (std::size_t at = 0; at < value.size(); ++at) {
    if (!is_identifier(value[at]) || (at > 0 && (value[at - 1] == "/" || value[at - 1] == ".")))
      continue;
    const Meaning meaning = meaning_of(value[at]);
    std::optional<BlockConstant> constant =
        meaning.sides.size() == 1 ? constant_in(meaning.sides[0], depth + 1) : std::nullopt;
    if (!constant) continue;
    if (constant->name.empty())
      *constant = {std::string(value[at]), constant->value, constant->place, meaning.is_global};
    constant->power *= power_of(value[at], value);
    constant->is_in_a_sum = constant->is_in_a_sum || has(value, "+") || has(value, "-");
    const std::string name = lower_case(constant->name);
    if (constant->value != 32 || name.find("warp") == std::string::npos) return constant;
    last_resort = constant;  // It is probably the size of a warp.
  }
  return value.size() == 1 ? last_resort : std::nullopt;
}

Tracer::Expansion Tracer::expand(TokenRange value) const {
  Expansion all{{value.begin(), value.end()}, {}};
  for (std::size_t at = 0; at < all.tokens.size(); ++at) {
    const std::string_view name = all.tokens[at];
    if (!is_identifier(name) || name == "dim3" || (at > 0 && all.tokens[at - 1] == ".") ||
        !all.names.insert(name).second)
      continue;
    for (const Tokens& side : meaning_of(name).sides)
      std::ranges::copy(side, std::back_inserter(all.tokens));
  }
  return all;
}

Tokens Tracer::value_after(std::size_t equals) const {
  const TokenRange rest = tokens_.subspan(equals + 1);
  const std::vector<Tokens> parts = list_of({rest.begin(), std::ranges::find(rest, ";")});
  if (parts.empty()) return {};
  // A parameter's default ends at the bracket.
  return parts[0].size() > 1 && parts[0][1] == ")" ? Tokens{parts[0][0]} : parts[0];
}

bool Tracer::declares_a_dim3(std::size_t at) const {
  if (token(at + 1) != "(" && token(at + 1) != "{") return false;
  if (token(at - 1) != ",") return token(at - 1) == "dim3";
  while (at > 0 && token(at) != "dim3" && token(at) != ";") --at;
  return token(at) == "dim3";
}

std::vector<Tokens> Tracer::local_value(std::string_view name, bool& is_parameter) const {
  std::array<Tokens, 3> fields;
  std::vector<Tokens> sides;
  for (std::size_t at = launch_; at-- > 0 && sides.empty();) {
    if (tokens_[at] != name || token(at - 1) == "." || token(at - 1) == ">") continue;
    const std::size_t field = std::string_view("xyz").find(token(at + 2));
    if (token(at + 1) == "." && assigns(at + 3) && field < 3) {
      if (fields[field].empty()) fields[field] = value_after(at + 3);
    } else if (assigns(at + 1)) {
      sides = {value_after(at + 1)};
    } else if (declares_a_dim3(at)) {
      sides = list_of(inside(tokens_, at + 1, token(at + 1) == "(" ? ")" : "}"));
    } else if (is_identifier(token(at - 1)) && token(at - 1) != "return") {
      is_parameter = token(at + 1) != ";";
      break;
    }
  }
  for (std::size_t k = 0; k < fields.size(); ++k) {
    if (fields[k].empty()) continue;
    sides.resize(std::max(sides.size(), k + 1));
    sides[k] = fields[k];
  }
  return sides;
}

Tracer::Meaning Tracer::meaning_of(std::string_view name) const {
  if (const auto given = std::ranges::find(macros_, name, &Setting::name); given != macros_.end())
    return {{lex(given->value).tokens}, true};
  bool is_parameter = false;
  const std::vector<Tokens> local = local_value(name, is_parameter);
  Meaning global{{}, true};
  for (const Definition& definition : definitions_) {
    if (definition.name != name) continue;
    Tokens value = lex(definition.value).tokens;
    const bool is_the_local = local.size() == 1 && !local[0].empty() && !value.empty() &&
                              local[0][0].data() == value[0].data();
    if (!definition.is_macro && !local.empty() && !is_the_local) continue;
    // Of the branches of an #if, the plain number is the default.
    if (global.sides.empty() || (!as_literal(global.sides[0]) && as_literal(value)))
      global.sides = {std::move(value)};
  }
  if (!global.sides.empty()) return global;
  if (!is_parameter) return {local};
  // Callers tend to give a variable the name of the parameter that it is for.
  for (std::size_t at = 0; at < tokens_.size(); ++at) {
    if (tokens_[at] == name && assigns(at + 1) && as_literal(value_after(at + 1)))
      return {{value_after(at + 1)}};
  }
  return {};
}

}  // namespace cudakit::sweep
