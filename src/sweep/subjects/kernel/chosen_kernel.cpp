#include "sweep/subjects/kernel/chosen_kernel.hpp"

#include <algorithm>
#include <set>

#include "base/text/text.hpp"
#include "core/host_device.hpp"

namespace cudakit::sweep {
namespace {

/// The kernel's body, with the definitions that it uses, and any helpers that may be its own.
Tokens code_of(const KernelOutline& kernel, const SourceOutline& source) {
  Tokens code = kernel.body;
  // In a file of several kernels, a 2-D helper may be another's.
  if (source.kernels.size() == 1 || !has_sequence(code, {"threadIdx"}) ||
      !has_sequence(source.helpers, {"threadIdx", ".", "y"})) {
    code.insert(code.end(), source.helpers.begin(), source.helpers.end());
  }
  return with_definitions(std::move(code), source.definitions);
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
  Reading(const KernelOutline& kernel, const SourceOutline& source, const SweepRequest& request)
      : kernel_(kernel),
        source_(source),
        options_(request.kernel),
        has_depth_(!request.sizes.empty() && request.sizes[0].depth > 0),
        code_(code_of(kernel, source)) {}

  [[nodiscard]] ChosenKernel chosen() const {
    ChosenKernel chosen{kernel_};
    if (!options_.block_macro.empty())
      chosen.bound_constants.push_back({options_.block_macro, Meaning::threads});
    constexpr std::array sides{Meaning::block_x, Meaning::block_y, Meaning::block_z};
    for (std::size_t k = 0; k < sides.size(); ++k) {
      if (!options_.side_macros[k].empty())
        chosen.bound_constants.push_back({options_.side_macros[k], sides[k]});
    }
    for (const std::string_view name : std::set(code_.begin(), code_.end())) {
      if (has(source_.unset_constants, name)) chosen.unset_constants.emplace_back(name);
      if (const auto meaning = follows(name))
        chosen.bound_constants.push_back({std::string(name), *meaning});
    }
    const auto knows = [&](Meaning meaning) { return chosen.follows(meaning) || is_told(meaning); };
    chosen.has_sides = two_dimensional_ || (knows(Meaning::width) && knows(Meaning::height));
    // Cooperative groups number a block's threads, whatever its shape.
    chosen.uses_thread_y = reads("threadIdx", "y") || has(code_, "thread_index");
    chosen.traits = traits_of(kernel_.body, code_);
    chosen.uses_thread_z = reads("threadIdx", "z");
    chosen.uses_block_z = reads("blockIdx", "z");
    chosen.has_dynamic_shared = has_sequence(code_, {"extern", "__shared__"});
    if (chosen.has_sides) {
      chosen.mapping = mapping_of(chosen);
      chosen.channels = channels();
    }
    return chosen;
  }

 private:
  [[nodiscard]] bool reads(std::string_view index, std::string_view side) const {
    return has_sequence(code_, {index, ".", side});
  }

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
                        std::ranges::count(options_.side_macros, name) > 0 ||
                        std::ranges::count(options_.defines, name, &MacroValues::name) > 0 ||
                        std::ranges::count(options_.call.arguments, name, &Setting::name) > 0;
    // A released command may rest on a constant depth, and gives none.
    if (meaning == Meaning::depth && !has_depth_) return std::nullopt;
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
  bool has_depth_;
  Tokens code_;
  bool two_dimensional_ = reads("threadIdx", "y") || reads("blockIdx", "y");
};

}  // namespace

bool ChosenKernel::follows(Meaning meaning) const {
  return std::ranges::count(bound_constants, meaning, &BoundConstant::meaning) > 0;
}

bool ChosenKernel::needs_square_blocks() const {
  return uses_thread_y && two_dimensional() && mapping != Mapping::tiles &&
         (follows(Meaning::threads) || follows(Meaning::tile));
}

Sides ChosenKernel::grid_for(const Size& size, const Sides& block) const {
  const std::uint64_t deep = divide_up(std::max(size.depth, 1U), block[2]);
  switch (mapping) {
    case Mapping::elements: return {divide_up(size.n, block[0]), 1, 1};
    case Mapping::rows: return {divide_up(std::max(size.width, size.height), block[0]), 1, 1};
    case Mapping::row_a_block: return {size.height, 1, 1};
    case Mapping::cells:
      return {divide_up(size.width, block[0]), divide_up(size.height, block[1]),
              uses_block_z ? deep : 1};
    case Mapping::swapped:
      return {divide_up(size.height, block[0]), divide_up(size.width, block[1]),
              uses_block_z ? deep : 1};
    default:
      return {divide_up(size.width, block[0]), divide_up(size.height, block[0]),
              uses_block_z ? deep : 1};
  }
}

ChosenKernel choose_kernel(const KernelOutline& kernel, const SourceOutline& source,
                           const SweepRequest& request) {
  return Reading(kernel, source, request).chosen();
}

}  // namespace cudakit::sweep
