#include "sweep/source/launch_site.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/files/child_process.hpp"
#include "base/text/phrase.hpp"
#include "base/text/text.hpp"
#include "core/element.hpp"
#include "sweep/source/edited_copy.hpp"

namespace cudakit::sweep {
namespace {

/// What is between the < and > of `kernel<A, B><<<`.
TokenRange template_arguments_before(TokenRange tokens, std::size_t chevrons) {
  std::size_t start = chevrons;
  for (int depth = 0;
       start > 0 && (depth > 0 || tokens[start - 1] == ">") && tokens[start - 1] != ";"; --start)
    depth += (tokens[start - 1] == ">" ? 1 : 0) - (tokens[start - 1] == "<" ? 1 : 0);
  return tokens.subspan(start, chevrons - start);
}

/// A <<< in the source.
struct Chevrons {
  const SourceFile* file;
  std::size_t at;  ///< Among the file's tokens.
  std::string_view callee;

  /// A copy has its original's path as the user gave it, after the folder where it was compiled.
  [[nodiscard]] bool covers(const SourceLine& where) const {
    const Tokens& tokens = file->lexed.tokens;
    const auto end =
        std::find(tokens.begin() + static_cast<std::ptrdiff_t>(at), tokens.end() - 1, ";");
    const std::string name = std::filesystem::path(file->path).filename();
    return ("/" + where.path).ends_with("/" + name_for_nvcc(name)) &&
           file->line_of(callee) <= where.line && where.line <= file->line_of(*end);
  }
};

std::vector<Chevrons> all_chevrons(const SourceFiles& sources) {
  std::vector<Chevrons> found;
  for (const SourceFile& file : sources.all()) {
    const Tokens& tokens = file.lexed.tokens;
    for (std::size_t at = 1; at + 2 < tokens.size(); ++at) {
      if (tokens[at] != "<" || tokens[at + 1] != "<" || tokens[at + 2] != "<" ||
          tokens[at - 1] == "operator")
        continue;
      const std::size_t start = at - template_arguments_before(tokens, at).size();
      found.push_back({&file, at, tokens[std::max<std::size_t>(start, 1) - 1]});
    }
  }
  return found;
}

/// The innermost on the stack. A kernel that is launched by its name needs no stack to be found.
std::optional<Chevrons> find_chevrons(const SourceFiles& sources,
                                      const std::vector<SourceLine>& stack,
                                      const Signature& kernel) {
  std::vector<Chevrons> all = all_chevrons(sources);
  const auto is_named = [&](const Chevrons& each) {
    return is_called(kernel.without_template_arguments(), std::string(each.callee));
  };
  if (std::ranges::any_of(all, is_named)) std::erase_if(all, std::not_fn(is_named));
  for (const SourceLine& where : stack) {
    const auto found =
        std::ranges::find_if(all, [&](const Chevrons& each) { return each.covers(where); });
    if (found != all.end()) return *found;
  }
  return !all.empty() && is_named(all[0]) ? std::optional(all[0]) : std::nullopt;
}

/// Looks in the grid's side for a bare number of the block's, where it divides.
void find_repeats(const Tracer& tracer, TokenRange grid_side, BlockConstant& constant) {
  const Tokens tokens = tracer.expand(grid_side).tokens;
  for (std::size_t at = 1; at < tokens.size() && constant.name.empty(); ++at) {
    const std::optional<BlockConstant> number = as_literal({&tokens[at], 1});
    if (!number || *number == constant || (tokens[at - 1] != "/" && tokens[at - 1] != "+"))
      continue;
    if (number->value == constant.value || number->value + 1 == constant.value)
      constant.repeats.emplace_back(number->place, constant.value - number->value);
  }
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

/// Whether the kernel's own code, or its template's arguments, use the constants of the block.
void find_uses(const Tracer& tracer, TokenRange template_arguments, const Signature& kernel,
               LaunchSite& site) {
  const std::set<std::string_view> passed = tracer.expand(template_arguments).names;
  const Tokens code = kernel.outline != nullptr
                          ? with_definitions(kernel.outline->body, tracer.definitions())
                          : Tokens{};
  const auto is_used = [&](BlockConstant& constant) {
    const std::size_t in_the_grid = constant.repeats.size();
    // As in kernel<256><<<grid, 256>>>.
    for (const std::string_view& token : template_arguments) {
      const BlockConstant number = as_literal({&token, 1}).value_or(BlockConstant{});
      if (number.value == constant.value) constant.repeats.emplace_back(number.place, 0);
    }
    return constant.repeats.size() > in_the_grid || passed.contains(constant.name) ||
           (constant.is_global && has(code, constant.name));
  };
  for (std::optional<BlockConstant>& constant : site.constants) {
    if (constant && is_used(*constant)) site.is_compiled_in = true;
  }
  // What a sum comes to is a guess, which only a build would check.
  for (std::optional<BlockConstant>& constant : site.constants) {
    if (constant && constant->power == 0 && !site.is_compiled_in) constant.reset();
  }
}

void read_launch(const Tracer& tracer, TokenRange tokens, std::size_t chevrons,
                 const Signature& kernel, const Sides& block, LaunchSite& site) {
  const TokenRange rest = tokens.subspan(chevrons + 3);
  const auto end = std::ranges::search(rest, Tokens{">", ">", ">", "("}).begin();
  const std::vector<TokenRange> parts = split_at_commas({rest.begin(), end}, ListOf::values);
  if (parts.size() < 2) return;
  const std::vector<Tokens> sides = tracer.sides_of(parts[1]);
  const std::vector<Tokens> grid_sides = tracer.sides_of(parts[0]);
  for (std::size_t k = 0; k < std::min<std::size_t>(sides.size(), 3); ++k) {
    std::optional<BlockConstant> constant = tracer.constant_in(sides[k]);
    if (constant && k < grid_sides.size()) find_repeats(tracer, grid_sides[k], *constant);
    // In min(n, MOST) it sets the side if the two are equal. In 1 << SHIFT it is of no use.
    if (constant && constant->power == 0 && constant->value == block[k]) constant->power = 1;
    if (constant && (constant->power > 0 || constant->is_in_a_sum)) site.constants[k] = constant;
  }

  site.told_in = argument_that_is(parts[1], {end, rest.end()}, kernel);

  const std::set<std::string_view> of_the_block = tracer.expand(parts[1]).names;
  const auto follows = [&](TokenRange part) {
    return std::ranges::any_of(tracer.expand(part).names,
                               [&](auto name) { return of_the_block.contains(name); });
  };
  // In <<<(n + 255) / 256, 256>>>, only the division shows it.
  const auto divides = [&](TokenRange part) {
    return has(part, "/") || std::ranges::any_of(tracer.sides_of(part),
                                                 [](const Tokens& side) { return has(side, "/"); });
  };
  site.grid_follows_block = follows(parts[0]) || divides(parts[0]) || of_the_block.empty();
  site.shared_follows_block = parts.size() > 2 && follows(parts[2]);
  find_uses(tracer, template_arguments_before(tokens, chevrons), kernel, site);
}

/// A file that has the kernel, its launch and the constant is changed alone. Another file's
/// constant of that name is then its own affair.
void keep_to_its_file(const SourceFiles& sources, const SourceFile& file, const Signature& kernel,
                      LaunchSite& site) {
  const auto is_inside = [files = file.with_headers()](std::string_view place) {
    return std::ranges::any_of(files, [&](const SourceFile* each) { return each->holds(place); });
  };
  if (kernel.outline == nullptr || kernel.outline->body.empty() ||
      !is_inside(kernel.outline->body[0]))
    return;
  for (std::optional<BlockConstant>& constant : site.constants) {
    if (!constant || !constant->is_global || !is_inside(constant->place)) continue;
    constant->is_global = std::ranges::none_of(sources.definitions(), [&](const Definition& each) {
      return each.name == constant->name && !is_inside(each.name);
    });
  }
}

}  // namespace

std::optional<std::vector<BlockConstant>> LaunchSite::values_for(const Sides& own,
                                                                 const Sides& block) const {
  std::vector<BlockConstant> all;
  for (std::size_t k = 0; k < constants.size(); ++k) {
    std::optional<BlockConstant> constant = constants[k];
    if (!constant && own[k] == block[k]) continue;
    if (!constant) return std::nullopt;
    const auto was = static_cast<double>(constant->value);
    const auto from = static_cast<double>(own[k]);
    const auto to = static_cast<double>(block[k]);
    const double value =
        constant->power > 0 ? was * std::pow(to / from, 1.0 / constant->power) : was + to - from;
    if (value < 0.5 || std::fabs(value - std::round(value)) > 1e-6) return std::nullopt;
    constant->value = static_cast<std::uint64_t>(std::round(value));
    const auto same = std::ranges::find(all, *constant);
    if (same != all.end() && same->value != constant->value) return std::nullopt;
    if (same == all.end()) all.push_back(*constant);
  }
  std::erase_if(all, [&](const BlockConstant& constant) {
    return (*std::ranges::find(constants, constant)).value_or(constant).value == constant.value;
  });
  return all;
}

std::vector<SourceLine> lines_at(const std::string& executable,
                                 const std::vector<std::uint64_t>& return_addresses) {
  Invocation tool{{find_on_path("addr2line"), "-i", "-e", executable}};
  if (tool.arguments[0].empty() || return_addresses.empty()) return {};
  for (const std::uint64_t address : return_addresses)
    tool.arguments.push_back(fmt::format("{:x}", address - 1));
  std::vector<SourceLine> lines;
  for (std::string text : run_program(tool).lines) {
    text = text.substr(0, text.rfind(" (discriminator"));
    const std::size_t colon = text.rfind(':');
    lines.push_back(
        {text.substr(0, colon), whole_number<std::size_t>(text.substr(colon + 1)).value_or(0)});
  }
  return lines;
}

LaunchSite find_launch_site(const SourceFiles& sources, const std::vector<SourceLine>& stack,
                            const Signature& kernel, const Sides& block,
                            const std::vector<Setting>& macros, const KernelOptions& options) {
  LaunchSite site;
  if (const std::optional<Chevrons> found = find_chevrons(sources, stack, kernel)) {
    const Tokens& tokens = found->file->lexed.tokens;
    site.place = tokens[found->at];
    read_launch(Tracer(sources, *found->file, found->at, macros), tokens, found->at, kernel, block,
                site);
    keep_to_its_file(sources, *found->file, kernel, site);
  }
  for (std::size_t k = 0; k < block.size(); ++k) {
    const bool is_for_all = options.side_macros[k].empty() && (k == 0 || block[k] > 1);
    const std::string& name = is_for_all ? options.block_macro : options.side_macros[k];
    if (name.empty()) continue;
    site.constants[k] = {name, block[k], {}, true};
    site.is_compiled_in = true;
  }
  for (std::optional<BlockConstant>& constant : site.constants) {
    if (constant && std::ranges::count(macros, constant->name, &Setting::name) > 0)
      constant->place = {};
  }
  return site;
}

Changes with_constants(std::vector<Setting> macros, const std::vector<BlockConstant>& constants) {
  Changes changes{std::move(macros)};
  for (const BlockConstant& constant : constants) {
    if (constant.is_global) {
      std::erase_if(changes.macros,
                    [&](const Setting& macro) { return macro.name == constant.name; });
      changes.macros.push_back({constant.name, std::to_string(constant.value)});
    } else {
      changes.edits[constant.place.data()] = {constant.place, std::to_string(constant.value)};
    }
    for (const auto& [place, less] : constant.repeats)
      changes.edits[place.data()] = {place, std::to_string(constant.value - less)};
  }
  return changes;
}

}  // namespace cudakit::sweep
