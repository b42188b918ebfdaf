// The arguments that a user's kernel is called with.
#pragma once

#include "core/element.hpp"
#include "lab/kernel/chosen_kernel.hpp"
#include "lab/kernel/compiler.hpp"

namespace cudakit::lab {

struct Argument {
  std::string name;  ///< Its position, from 1, if it has none.
  ParameterType type;
  std::uint64_t elements = 0;  ///< Of a pointer's buffer; 0 for a null pointer.
  AnyElement value{};          ///< Of anything else.
};

struct Call {
  std::vector<Argument> arguments{};
  /// No length was set by hand, so the kernel can be tried on another size too.
  bool follows_the_size = true;
};

/// Fails, naming them, on parameters that are neither in `given` nor can be guessed.
Call infer_call(const ChosenKernel& chosen, const std::vector<ParameterType>& types,
                const std::vector<Setting>& given, const Size& size);

/// "n = 1000, a = 2, x = f32[1000]".
std::string describe_arguments(const Call& call);

/// The value that --arg gives that parameter, by name or by position from 1.
const std::string* given_value(const std::vector<Setting>& given, const std::string& name,
                               std::size_t position);

}  // namespace cudakit::lab
