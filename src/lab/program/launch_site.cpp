#include "lab/program/launch_site.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include "base/files/child_process.hpp"
#include "base/text/phrase.hpp"
#include "base/text/text.hpp"
#include "core/element.hpp"

namespace cudakit::lab {
namespace {

constexpr int deepest = 12;

/// 256, 256U or (256).
std::optional<Knob> as_literal(TokenRange value) {
  while (value.size() > 2 && value[0] == "(" && value.back() == ")")
    value = value.subspan(1, value.size() - 2);
  if (value.size() != 1) return std::nullopt;
  const std::string_view digits = value[0].substr(0, value[0].find_first_of("uUlL"));
  const std::uint64_t number = whole_number<std::uint64_t>(digits).value_or(0);
  return number > 0 ? std::optional(Knob{"", number, digits}) : std::nullopt;
}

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

/// What a name stands for.
struct Meaning {
  std::vector<Tokens> sides{};  ///< One, unless it is a dim3.
  bool is_global = false;
};

/// Follows names back from a launch, with no regard for scopes but nearness.
class Tracer {
 public:
  Tracer(const SourceFiles& sources, const SourceFile& file, std::size_t launch,
         const std::vector<Setting>& macros)
      : tokens_(file.lexed.tokens),
        launch_(launch),
        macros_(macros),
        definitions_(file.whole_outline().definitions) {
    std::ranges::copy(sources.definitions(), std::back_inserter(definitions_));
  }

  [[nodiscard]] const std::vector<Definition>& definitions() const { return definitions_; }

  /// Of `threads`, `dim3(16, 16)` or `256`.
  [[nodiscard]] std::vector<Tokens> sides_of(TokenRange value, int depth = 0) const {
    if (value.size() > 2 && value[0] == "dim3") value = value.subspan(1);
    if (value.size() > 2 && (value[0] == "(" || value[0] == "{") &&
        closing(value, 0, value[0] == "(" ? ")" : "}") == value.size() - 1)
      return list_of(value.subspan(1, value.size() - 2));
    if (value.size() == 1 && depth < deepest) {
      std::vector<Tokens> sides = meaning_of(value[0]).sides;
      if (sides.size() > 1) return sides;
      if (sides.size() == 1) {
        if (std::vector<Tokens> inner = sides_of(sides[0], depth + 1); inner.size() > 1)
          return inner;
      }
    }
    return {{value.begin(), value.end()}};
  }

  [[nodiscard]] std::optional<Knob> knob_in(TokenRange value, int depth = 0) const {
    if (std::optional<Knob> literal = as_literal(value); literal || depth == deepest)
      return literal;
    std::optional<Knob> last_resort;
    for (std::size_t at = 0; at < value.size(); ++at) {
      if (!is_identifier(value[at]) || (at > 0 && (value[at - 1] == "/" || value[at - 1] == ".")))
        continue;
      const Meaning meaning = meaning_of(value[at]);
      std::optional<Knob> knob =
          meaning.sides.size() == 1 ? knob_in(meaning.sides[0], depth + 1) : std::nullopt;
      if (!knob) continue;
      if (knob->name.empty())
        *knob = {std::string(value[at]), knob->value, knob->place, meaning.is_global};
      knob->power *= power_of(value[at], value);
      knob->is_in_a_sum = knob->is_in_a_sum || has(value, "+") || has(value, "-");
      const std::string name = lower_case(knob->name);
      if (knob->value != 32 || name.find("warp") == std::string::npos) return knob;
      last_resort = knob;  // It is probably the size of a warp.
    }
    return value.size() == 1 ? last_resort : std::nullopt;
  }

  /// All that the value is worked out from.
  [[nodiscard]] std::set<std::string_view> names_in(TokenRange value) const {
    std::set<std::string_view> names;
    Tokens pending(value.begin(), value.end());
    for (std::size_t at = 0; at < pending.size(); ++at) {
      const std::string_view name = pending[at];
      if (!is_identifier(name) || name == "dim3" || (at > 0 && pending[at - 1] == ".") ||
          !names.insert(name).second)
        continue;
      for (const Tokens& side : meaning_of(name).sides)
        std::ranges::copy(side, std::back_inserter(pending));
    }
    return names;
  }

 private:
  static std::vector<Tokens> list_of(TokenRange values) {
    std::vector<Tokens> list;
    for (const TokenRange part : split_at_commas(values, ListOf::values))
      list.emplace_back(part.begin(), part.end());
    return list;
  }

  /// What is assigned at that =.
  [[nodiscard]] Tokens value_after(std::size_t equals) const {
    const TokenRange rest = tokens_.subspan(equals + 1);
    const std::vector<Tokens> parts = list_of({rest.begin(), std::ranges::find(rest, ";")});
    if (parts.empty()) return {};
    // A parameter's default ends at the bracket.
    return parts[0].size() > 1 && parts[0][1] == ")" ? Tokens{parts[0][0]} : parts[0];
  }

  [[nodiscard]] std::string_view token(std::size_t at) const {
    return at < tokens_.size() ? tokens_[at] : "";
  }
  [[nodiscard]] bool assigns(std::size_t at) const {
    return token(at) == "=" && token(at + 1) != "=";
  }

  [[nodiscard]] bool declares_a_dim3(std::size_t at) const {
    if (token(at + 1) != "(" && token(at + 1) != "{") return false;
    if (token(at - 1) != ",") return token(at - 1) == "dim3";
    while (at > 0 && token(at) != "dim3" && token(at) != ";") --at;
    return token(at) == "dim3";
  }

  /// The nearest assignment before the launch, with any later ones to its .x, .y and .z.
  [[nodiscard]] std::vector<Tokens> local_value(std::string_view name, bool& is_parameter) const {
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

  [[nodiscard]] Meaning meaning_of(std::string_view name) const {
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

  TokenRange tokens_;
  std::size_t launch_;
  const std::vector<Setting>& macros_;
  std::vector<Definition> definitions_;
};

/// The place among its tokens of the <<< that is nearest to that line.
std::optional<std::size_t> find_chevrons(const SourceFile& file, std::size_t line) {
  const Tokens& tokens = file.lexed.tokens;
  std::optional<std::size_t> nearest;
  std::size_t least_distance = 8;  // A launch can take several lines.
  for (std::size_t at = 1; at + 2 < tokens.size(); ++at) {
    if (tokens[at] != "<" || tokens[at + 1] != "<" || tokens[at + 2] != "<" ||
        tokens[at - 1] == "operator")
      continue;
    const std::size_t first = file.line_of(tokens[at - 1]);
    const auto end =
        std::find(tokens.begin() + static_cast<std::ptrdiff_t>(at), tokens.end() - 1, ";");
    const std::size_t last = file.line_of(*end);
    const std::size_t distance = line < first ? first - line : line - std::min(line, last);
    if (distance < least_distance) std::tie(nearest, least_distance) = std::pair(at, distance);
  }
  return nearest;
}

/// What is between the < and > of `kernel<A, B><<<`.
TokenRange template_arguments_before(TokenRange tokens, std::size_t chevrons) {
  std::size_t start = chevrons;
  for (int depth = 0;
       start > 0 && (depth > 0 || tokens[start - 1] == ">") && tokens[start - 1] != ";"; --start)
    depth += (tokens[start - 1] == ">" ? 1 : 0) - (tokens[start - 1] == "<" ? 1 : 0);
  return tokens.subspan(start, chevrons - start);
}

/// `call` starts at the >>>.
std::uint64_t argument_that_is(TokenRange block, TokenRange call, const Signature& kernel) {
  if (block.size() != 1 || !is_identifier(block[0]) || call.size() < 4) return 0;
  const std::vector<TokenRange> arguments = split_at_commas(inside(call, 3, ")"), ListOf::values);
  for (std::size_t k = 0; k < arguments.size() && arguments.size() == kernel.parameters.size();
       ++k) {
    const Parameter& parameter = kernel.parameters[k];
    const bool is_integer =
        !parameter.is_pointer && !is_float(parameter.numbers.value_or(DType::f32));
    if (is_integer && std::ranges::equal(arguments[k], block)) return k + 1;
  }
  return 0;
}

void read_launch(const Tracer& tracer, TokenRange tokens, std::size_t chevrons,
                 const Signature& kernel, const Sides& block, LaunchSite& site) {
  const TokenRange rest = tokens.subspan(chevrons + 3);
  const auto end = std::ranges::search(rest, Tokens{">", ">", ">", "("}).begin();
  const std::vector<TokenRange> parts = split_at_commas({rest.begin(), end}, ListOf::values);
  if (parts.size() < 2) return;
  const std::vector<Tokens> sides = tracer.sides_of(parts[1]);
  for (std::size_t k = 0; k < std::min<std::size_t>(sides.size(), 3); ++k) {
    std::optional<Knob> knob = tracer.knob_in(sides[k]);
    // In min(n, MOST) it sets the side if the two are equal. In 1 << SHIFT it is of no use.
    if (knob && knob->power == 0 && knob->value == block[k]) knob->power = 1;
    if (knob && (knob->power > 0 || knob->is_in_a_sum)) site.knobs[k] = knob;
  }

  site.told_in = argument_that_is(parts[1], {end, rest.end()}, kernel);

  const std::set<std::string_view> of_the_block = tracer.names_in(parts[1]);
  const auto follows = [&](TokenRange part) {
    return std::ranges::any_of(tracer.names_in(part),
                               [&](auto name) { return of_the_block.contains(name); });
  };
  // In <<<(n + 255) / 256, 256>>>, only the division shows it.
  const auto divides = [&](TokenRange part) {
    return has(part, "/") || std::ranges::any_of(tracer.sides_of(part),
                                                 [](const Tokens& side) { return has(side, "/"); });
  };
  site.grid_follows_block = follows(parts[0]) || divides(parts[0]) || of_the_block.empty();
  site.shared_follows_block = parts.size() > 2 && follows(parts[2]);

  std::set<std::string_view> in_the_code =
      tracer.names_in(template_arguments_before(tokens, chevrons));
  if (kernel.outline != nullptr) {
    for (const std::string_view name :
         with_definitions(kernel.outline->body, tracer.definitions())) {
      if (std::ranges::count(site.knobs, true, [&](const auto& knob) {
            return knob && knob->is_global && knob->name == name;
          }) > 0)
        in_the_code.insert(name);
    }
  }
  site.is_compiled_in = std::ranges::any_of(site.knobs, [&](const std::optional<Knob>& knob) {
    return knob && in_the_code.contains(knob->name);
  });
  // What a sum comes to is a guess, which only a build would check.
  for (std::optional<Knob>& knob : site.knobs) {
    if (knob && knob->power == 0 && !site.is_compiled_in) knob.reset();
  }
}

}  // namespace

std::optional<std::vector<Knob>> LaunchSite::turned(const Sides& own, const Sides& block) const {
  std::vector<Knob> all;
  for (std::size_t k = 0; k < knobs.size(); ++k) {
    std::optional<Knob> knob = knobs[k];
    if (!knob && own[k] == block[k]) continue;
    if (!knob) return std::nullopt;
    const auto was = static_cast<double>(knob->value);
    const auto from = static_cast<double>(own[k]);
    const auto to = static_cast<double>(block[k]);
    const double value =
        knob->power > 0 ? was * std::pow(to / from, 1.0 / knob->power) : was + to - from;
    if (value < 0.5 || std::fabs(value - std::round(value)) > 1e-6) return std::nullopt;
    knob->value = static_cast<std::uint64_t>(std::round(value));
    const auto same = std::ranges::find(all, *knob);
    if (same != all.end() && same->value != knob->value) return std::nullopt;
    if (same == all.end()) all.push_back(*knob);
  }
  std::erase_if(all, [&](const Knob& knob) {
    return (*std::ranges::find(knobs, knob)).value_or(knob).value == knob.value;
  });
  return all;
}

SourceLine line_at(const std::string& executable, std::uint64_t return_address) {
  const std::string tool = find_on_path("addr2line");
  if (tool.empty() || return_address == 0) return {};
  const ProgramResult result =
      run_program({{tool, "-e", executable, fmt::format("{:x}", return_address - 1)}});
  if (result.lines.empty()) return {};
  const std::string_view text =
      std::string_view(result.lines.back()).substr(0, result.lines.back().rfind(" (discriminator"));
  const std::size_t colon = std::min(text.rfind(':'), text.size());
  return {std::string(text.substr(0, colon)),
          whole_number<std::size_t>(text.substr(std::min(colon + 1, text.size()))).value_or(0)};
}

LaunchSite find_launch_site(const SourceFiles& sources, const SourceLine& where,
                            const Signature& kernel, const Sides& block,
                            const std::vector<Setting>& macros, const KernelOptions& options) {
  LaunchSite site;
  // A copy has its original's path as the user gave it, but after the folder where it was compiled.
  const SourceFile* file = nullptr;
  for (const SourceFile& each : sources.all()) {
    const std::string name = "/" + std::filesystem::path(each.path).filename().string();
    const bool is_better = file == nullptr || where.path.ends_with(each.path);
    if (is_better && ("/" + where.path).ends_with(printable(name))) file = &each;
  }
  if (const auto chevrons = file != nullptr ? find_chevrons(*file, where.line) : std::nullopt) {
    site.place = file->lexed.tokens[*chevrons];
    read_launch(Tracer(sources, *file, *chevrons, macros), file->lexed.tokens, *chevrons, kernel,
                block, site);
  }
  for (std::size_t k = 0; k < block.size(); ++k) {
    const bool is_for_all = options.side_macros[k].empty() && (k == 0 || block[k] > 1);
    const std::string& name = is_for_all ? options.block_macro : options.side_macros[k];
    if (name.empty()) continue;
    site.knobs[k] = {name, block[k], {}, true};
    site.is_compiled_in = true;
  }
  for (std::optional<Knob>& knob : site.knobs) {
    if (knob && std::ranges::count(macros, knob->name, &Setting::name) > 0) knob->place = {};
  }
  return site;
}

Changes with_knobs(std::vector<Setting> macros, const std::vector<Knob>& knobs) {
  Changes changes{std::move(macros)};
  for (const Knob& knob : knobs) {
    if (knob.is_global) {
      std::erase_if(changes.macros, [&](const Setting& macro) { return macro.name == knob.name; });
      changes.macros.push_back({knob.name, std::to_string(knob.value)});
    } else {
      changes.edits[knob.place.data()] = {knob.place, std::to_string(knob.value)};
    }
  }
  return changes;
}

}  // namespace cudakit::lab
