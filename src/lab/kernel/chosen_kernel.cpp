#include "lab/kernel/chosen_kernel.hpp"

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace cudakit::lab {
namespace {

bool has_sequence(const Tokens& tokens, const Tokens& sequence) {
  return !std::ranges::search(tokens, sequence).empty();
}

const KernelOutline& find_entry(const SourceOutline& source, const std::string& entry,
                                const std::string& path) {
  if (source.kernels.empty())
    fail("{}: it defines no __global__ function; sweep the file that does", path);
  std::vector<std::string> names;
  std::vector<const KernelOutline*> matches;
  for (const KernelOutline& kernel : source.kernels) {
    if (kernel.name == entry) return kernel;
    names.push_back(kernel.name);
    if (entry.empty() || kernel.name.ends_with("::" + entry)) matches.push_back(&kernel);
  }
  if (matches.size() != 1) {
    fail_usage("{}: {}; choose with --entry from {}", path,
               matches.empty() ? "it has no kernel " + entry : "it has several kernels",
               join(names, ", "));
  }
  return *matches[0];
}

void check_argument_names(const KernelOutline& kernel, const KernelOptions& options) {
  for (const Setting& argument : options.arguments) {
    const std::size_t position = whole_number<std::size_t>(argument.name).value_or(0);
    if ((position == 0 || position > kernel.parameters.size()) &&
        std::ranges::count(kernel.parameters, argument.name) == 0 &&
        std::ranges::count(kernel.template_parameters, argument.name, &TemplateParameter::name) ==
            0) {
      fail_usage("--arg {}: {} has no such parameter, only {}", argument.name, kernel.name,
                 join(kernel.parameters, ", "));
    }
  }
}

/// The names that the code uses, and those that their definitions use.
std::set<std::string_view> names_used_by(const Tokens& code, const SourceOutline& source) {
  std::set<std::string_view> used(code.begin(), code.end());
  for (std::size_t known = 0; known != used.size();) {
    known = used.size();
    for (const Definition& definition : source.definitions) {
      if (!used.contains(definition.name)) continue;
      for (const std::string_view token : lex(definition.value).tokens) used.insert(token);
    }
  }
  return used;
}

std::vector<Follower> find_followers(const ChosenKernel& kernel, const Tokens& code,
                                     const SourceOutline& source, const KernelOptions& options) {
  const KernelOutline& outline = kernel.outline;
  std::vector<Follower> followers;
  if (!options.block_macro.empty()) followers.push_back({options.block_macro, Meaning::threads});
  for (const std::string_view name : names_used_by(code, source)) {
    const std::optional<Meaning> meaning = meaning_of(name);
    const bool is_set = name == options.block_macro ||
                        std::ranges::count(options.defines, name, &Axis::name) > 0 ||
                        std::ranges::count(options.arguments, name, &Setting::name) > 0;
    const bool is_variable =
        std::ranges::count(outline.parameters, name) > 0 || has_sequence(code, {"int", name});
    const bool is_fixed =
        std::ranges::count(source.definitions, name, &Definition::name) > 0 ||
        std::ranges::count(outline.template_parameters, name, &TemplateParameter::name) > 0;
    if (!meaning || is_set || is_variable || meaning == Meaning::side) continue;
    // What the file leaves undefined is taken for a macro only if it is written as one.
    const bool is_capitals = std::ranges::none_of(
        name, [](char letter) { return std::islower(static_cast<unsigned char>(letter)) != 0; });
    if (!is_fixed && !(is_capitals && is_of_the_block(*meaning))) continue;
    // A size is a constant only in a kernel that is not told it; a 1-D kernel's tile is its own
    // affair.
    const bool is_told = std::ranges::any_of(
        outline.parameters, [](const std::string& each) { return meaning_of(each).has_value(); });
    if (is_of_the_block(*meaning) ? meaning != Meaning::tile || kernel.two_dimensional : !is_told)
      followers.push_back({std::string(name), *meaning});
  }
  return followers;
}

}  // namespace

bool ChosenKernel::needs_square_blocks() const {
  return two_dimensional && std::ranges::any_of(followers, [](const Follower& follower) {
           return follower.meaning == Meaning::threads || follower.meaning == Meaning::tile;
         });
}

ChosenKernel choose_kernel(const SourceOutline& source, const KernelOptions& options,
                           const std::string& path) {
  ChosenKernel kernel{find_entry(source, options.entry, path)};
  check_argument_names(kernel.outline, options);
  Tokens code = kernel.outline.body;
  const bool calls_helpers = !has_sequence(code, {"threadIdx"}) || source.kernels.size() == 1;
  if (calls_helpers)
    code.insert(code.end(), source.device_functions.begin(), source.device_functions.end());
  kernel.two_dimensional =
      has_sequence(code, {"threadIdx", ".", "y"}) || has_sequence(code, {"blockIdx", ".", "y"});
  kernel.has_dynamic_shared = has_sequence(code, {"extern", "__shared__"});
  if (!calls_helpers)
    code.insert(code.end(), source.device_functions.begin(), source.device_functions.end());
  kernel.followers = find_followers(kernel, code, source, options);

  const auto is_a_side = [](std::optional<Meaning> meaning) {
    return meaning == Meaning::width || meaning == Meaning::height;
  };
  kernel.has_sides = kernel.two_dimensional ||
                     std::ranges::any_of(kernel.outline.parameters, is_a_side, meaning_of) ||
                     std::ranges::any_of(kernel.followers, is_a_side, &Follower::meaning);
  return kernel;
}

}  // namespace cudakit::lab
