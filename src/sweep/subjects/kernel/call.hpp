// The arguments that a user's kernel is called with.
#pragma once

#include "core/generator.hpp"
#include "sweep/expression.hpp"
#include "sweep/subjects/kernel/chosen_kernel.hpp"
#include "sweep/subjects/kernel/contents.hpp"
#include "sweep/subjects/kernel/cubin.hpp"

namespace cudakit::sweep {

struct Argument {
  std::string name;  ///< Its position, from 1, if it has none.
  ParameterType type;
  std::uint64_t elements = 0;  ///< Of a pointer's buffer; 0 for a null pointer.
  AnyElement value{};          ///< Of anything else.
  std::optional<Contents> input{};
  std::optional<Contents> expected{};

  /// A struct is taken for bytes.
  [[nodiscard]] DType dtype() const { return type.scalar.value_or(DType::u8); }
  /// In each element.
  [[nodiscard]] std::size_t fields() const { return type.bytes / size_of(dtype()); }
  [[nodiscard]] bool has_buffer() const { return type.indirections > 0 && elements > 0; }
  /// What fills the call's buffer of that number, where there is no `input`.
  [[nodiscard]] Generator generator(std::size_t number) const;
  /// All of the buffer, as it is before a launch.
  [[nodiscard]] Buffer make_values(std::size_t number) const;
};

struct Call {
  std::vector<Argument> arguments{};
  /// Those that have an input, each named by its symbol.
  std::vector<Argument> variables{};
  /// No length was set by hand, so the kernel can be tried on another size too.
  bool follows_the_size = true;
  bool is_told_the_size = false;

  /// A number's value, or a buffer's length.
  [[nodiscard]] std::optional<double> value_of(const std::string& name) const;
};

struct CallContext {
  const ChosenKernel& kernel;
  const Compiled& code;
  const CallOptions& options;
  const StoredArrays& arrays;
  Size size;
  NameLookup names;  ///< For expressions: all but the arguments.
};

/// Fails, naming them, on parameters that are neither given nor can be guessed.
Call infer_call(const CallContext& context);

/// "n = 1000, a = 2, x = f32[1000]".
std::string describe_arguments(const Call& call);

/// The value that is given for that parameter, by name or by position from 1.
const std::string* given_value(const std::vector<Setting>& given, const std::string& name,
                               std::size_t position);

/// For each of the reference's arguments that has a buffer, the place among `call`'s of the one
/// that it is given: that of the same name if all have one, and else that in the same turn.
std::vector<std::size_t> match_buffers(const Call& reference, const Call& call);

}  // namespace cudakit::sweep
