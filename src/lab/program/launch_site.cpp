#include "lab/program/launch_site.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/files/child_process.hpp"
#include "base/text/phrase.hpp"
#include "base/text/text.hpp"
#include "core/element.hpp"

namespace cudakit::lab {
namespace {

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
