#include "lab/kernel/chosen_kernel.hpp"

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text/text.hpp"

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
    fail_usage("{}: {}; choose with @entry from {}", path,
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
      fail_usage("@arg {}: {} has no such parameter, only {}", argument.name, kernel.name,
                 join(kernel.parameters, ", "));
    }
  }
}

/// The kernel's body, with the definitions that it uses, and any helpers that may be its own.
Tokens code_of(const KernelOutline& kernel, const SourceOutline& source) {
  Tokens code = kernel.body;
  // In a file of several kernels, a 2-D helper may be another's.
  if (source.kernels.size() == 1 || !has_sequence(code, {"threadIdx"}) ||
      !has_sequence(source.helpers, {"threadIdx", ".", "y"})) {
    code.insert(code.end(), source.helpers.begin(), source.helpers.end());
  }
  std::vector<Definition> unused = source.definitions;
  for (std::size_t at = 0; at < code.size(); ++at) {
    std::erase_if(unused, [&, name = code[at]](const Definition& definition) {
      if (definition.name == name)
        std::ranges::copy(lex(definition.value).tokens, std::back_inserter(code));
      return definition.name == name;
    });
  }
  return code;
}

/// Whether `test` holds for what lies between some token that is `start` and the next semicolon.
template <class Start, class Test>
bool any_statement(const Tokens& code, const Start& start, const Test& test) {
  for (auto at = code.begin(); (at = std::find_if(at, code.end(), start)) != code.end(); ++at) {
    if (test(Tokens(at + 1, std::find(at + 1, code.end(), ";")))) return true;
  }
  return false;
}

class Reading {
 public:
  Reading(const KernelOutline& kernel, const SourceOutline& source, const KernelOptions& options)
      : kernel_(kernel), source_(source), options_(options), code_(code_of(kernel, source)) {}

  [[nodiscard]] ChosenKernel chosen() const {
    ChosenKernel chosen{kernel_};
    if (!options_.block_macro.empty())
      chosen.followers.push_back({options_.block_macro, Meaning::threads});
    for (const std::string_view name : std::set(code_.begin(), code_.end())) {
      if (const auto meaning = follows(name))
        chosen.followers.push_back({std::string(name), *meaning});
    }
    const auto has = [&](Meaning meaning) { return chosen.follows(meaning) || is_told(meaning); };
    chosen.has_sides = two_dimensional_ || (has(Meaning::width) && has(Meaning::height));
    chosen.has_dynamic_shared = has_sequence(code_, {"extern", "__shared__"});
    if (chosen.has_sides) {
      chosen.mapping = mapping_of(chosen);
      chosen.channels = channels();
    }
    return chosen;
  }

 private:
  [[nodiscard]] bool is_told(Meaning meaning) const {
    return std::ranges::count(kernel_.integers, meaning, meaning_of) > 0;
  }

  /// 0 unless the file defines it as a plain number.
  [[nodiscard]] unsigned number_of(std::string_view name) const {
    const auto own = std::ranges::find(source_.definitions, name, &Definition::name);
    const Tokens value = own != source_.definitions.end() ? lex(own->value).tokens : Tokens{name};
    return value.size() == 1 ? whole_number<unsigned>(value[0]).value_or(0) : 0;
  }

  [[nodiscard]] std::optional<Meaning> follows(std::string_view name) const {
    const std::optional<Meaning> meaning = meaning_of(name);
    const bool is_set = name == options_.block_macro ||
                        std::ranges::count(options_.defines, name, &Axis::name) > 0 ||
                        std::ranges::count(options_.arguments, name, &Setting::name) > 0;
    if (!meaning || is_set || std::ranges::count(kernel_.parameters, name) > 0) return std::nullopt;
    const bool is_fixed =
        std::ranges::count(source_.definitions, name, &Definition::name) > 0 ||
        std::ranges::count(kernel_.template_parameters, name, &TemplateParameter::name) > 0;
    const bool is_local = has_sequence(code_, {"int", name});
    if (is_of_the_block(*meaning)) {
      // What the file leaves undefined is taken for a macro only if it is written as one. A 1-D
      // kernel's tile is its own affair.
      const bool is_macro =
          !is_local && name.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string_view::npos;
      return (is_fixed || is_macro) && (meaning != Meaning::tile || two_dimensional_)
                 ? meaning
                 : std::nullopt;
    }
    if (!is_fixed || is_local) return std::nullopt;
    const bool sizes_shared_memory = any_statement(
        code_, [](std::string_view token) { return token == "__shared__"; },
        [&](const Tokens& rest) { return has_sequence(rest, {"[", name, "]"}); });
    if (sizes_shared_memory)
      return meaning == Meaning::length ? std::optional(Meaning::threads) : std::nullopt;
    // A size is a constant only in a kernel that is not told it. A small K is a filter's, not a
    // side.
    const bool told =
        is_told(Meaning::length) || is_told(Meaning::width) || is_told(Meaning::height);
    constexpr unsigned least_side = 64;
    return told || (meaning == Meaning::side && (!two_dimensional_ || number_of(name) < least_side))
               ? std::nullopt
               : meaning;
  }

  [[nodiscard]] Mapping mapping_of(const ChosenKernel& chosen) const {
    if (two_dimensional_) {
      if (chosen.follows(Meaning::tile) && chosen.follows(Meaning::block_y)) return Mapping::tiles;
      const bool row_from_x = any_statement(
          code_, [](std::string_view token) { return lower_case(token) == "row"; },
          [](const Tokens& rest) {
            const Tokens value(rest.begin(), std::ranges::find(rest, ","));
            return !value.empty() && value[0] == "=" && has_sequence(value, {"blockIdx", ".", "x"});
          });
      return row_from_x ? Mapping::swapped : Mapping::cells;
    }
    // A thread for each cell has to multiply the sides, or divide by one to find its row.
    for (std::size_t at = 1; at + 1 < code_.size(); ++at) {
      const auto is_side = [&](std::size_t k) {
        return meaning_of(code_[k]) == Meaning::width || meaning_of(code_[k]) == Meaning::height;
      };
      if (is_side(at + 1) && (code_[at] == "%" || (code_[at] == "*" && is_side(at - 1))))
        return Mapping::elements;
    }
    if (is_told(Meaning::length)) return Mapping::elements;
    return has_sequence(code_, {"=", "blockIdx", ".", "x", ";"}) ? Mapping::row_a_block
                                                                 : Mapping::rows;
  }

  /// From an index that is multiplied by 3 or 4, or by a constant that is.
  [[nodiscard]] unsigned channels() const {
    unsigned most = 1;
    for (std::size_t at = 1; at + 1 < code_.size(); ++at) {
      for (const std::string_view factor : {code_[at - 1], code_[at + 1]}) {
        const unsigned value = code_[at] == "*" ? number_of(factor) : 0;
        if (value == 3 || value == 4) most = std::max(most, value);
      }
    }
    return most;
  }

  const KernelOutline& kernel_;
  const SourceOutline& source_;
  const KernelOptions& options_;
  Tokens code_;
  bool two_dimensional_ =
      has_sequence(code_, {"threadIdx", ".", "y"}) || has_sequence(code_, {"blockIdx", ".", "y"});
};

}  // namespace

bool ChosenKernel::follows(Meaning meaning) const {
  return std::ranges::count(followers, meaning, &Follower::meaning) > 0;
}

bool ChosenKernel::needs_square_blocks() const {
  return two_dimensional() && mapping != Mapping::tiles &&
         (follows(Meaning::threads) || follows(Meaning::tile));
}

gpu::Extent ChosenKernel::grid_for(const Size& size, const gpu::Extent& block) const {
  switch (mapping) {
    case Mapping::elements: return {divide_up(size.n, block[0]), 1};
    case Mapping::rows: return {divide_up(std::max(size.width, size.height), block[0]), 1};
    case Mapping::row_a_block: return {size.height, 1};
    case Mapping::cells: return {divide_up(size.width, block[0]), divide_up(size.height, block[1])};
    case Mapping::swapped:
      return {divide_up(size.height, block[0]), divide_up(size.width, block[1])};
    default: return {divide_up(size.width, block[0]), divide_up(size.height, block[0])};
  }
}

ChosenKernel choose_kernel(const SourceOutline& source, const KernelOptions& options,
                           const std::string& path) {
  const KernelOutline& kernel = find_entry(source, options.entry, path);
  check_argument_names(kernel, options);
  return Reading(kernel, source, options).chosen();
}

}  // namespace cudakit::lab
