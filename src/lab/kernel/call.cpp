#include "lab/kernel/call.hpp"

#include <algorithm>

#include "array/number_text.hpp"
#include "array/promotion.hpp"
#include "base/errors.hpp"
#include "base/text/number_syntax.hpp"
#include "base/text/text.hpp"
#include "lab/kernel/conventions.hpp"

namespace cudakit::lab {
namespace {

constexpr std::uint64_t most_buffer_bytes = std::uint64_t{1} << 56;

void refuse_unsupported(const Argument& argument) {
  const ParameterType& type = argument.type;
  if (type.indirections > 1 ||
      (type.indirections == 0 && (!type.scalar || size_of(*type.scalar) != type.bytes))) {
    fail("parameter {} is a {}, which a sweep cannot make; pass plain pointers and numbers",
         argument.name, type.indirections > 1 ? "pointer to pointers" : "struct");
  }
}

void set_number(Argument& argument, const Scalar& number) {
  const DType dtype = argument.type.scalar.value_or(DType::u8);
  const std::optional<AnyElement> element = element_of(number, dtype);
  if (!element) fail_usage("parameter {}: {}", argument.name, describe_misfit(number, dtype));
  argument.value = *element;
}

void set_from_text(Argument& argument, const std::string& text) {
  const std::optional<std::uint64_t> count = read_count(text);
  if (argument.type.indirections > 0) {
    if (!count && text != "null")
      fail_usage("@arg {}={}: for a pointer, give a number of elements, or null", argument.name,
                 text);
    argument.elements = count.value_or(0);
    return;
  }
  std::optional<Scalar> number = count ? Scalar(*count) : read_scalar(text);
  if (text == "true" || text == "false") number = std::int64_t{text == "true" ? 1 : 0};
  if (!number) fail_usage("@arg {}={}: expected a number", argument.name, text);
  set_number(argument, *number);
}

/// Beside a width or a height, n counts all the cells. Without, it is the side of a square matrix.
std::optional<std::uint64_t> guess(const Argument& argument, const KernelOutline& kernel,
                                   const Size& size) {
  const auto meaning = meaning_of(argument.name);
  if (!meaning || is_float(argument.type.scalar.value_or(DType::f32))) return std::nullopt;
  if (size.width == 0)
    return meaning == Meaning::length || meaning == Meaning::width ? std::optional(size.n)
                                                                   : std::nullopt;
  if (meaning == Meaning::width) return size.width;
  if (meaning == Meaning::height) return size.height;
  const bool has_sides = std::ranges::any_of(kernel.integers, [](const std::string& name) {
    return meaning_of(name) == Meaning::width || meaning_of(name) == Meaning::height;
  });
  if (has_sides && meaning == Meaning::length) return size.n;
  const bool is_side = meaning == Meaning::length || meaning == Meaning::side;
  return is_side && size.width == size.height ? std::optional<std::uint64_t>(size.width)
                                              : std::nullopt;
}

/// In float A[N][N], an element is a whole row; in a uchar3, it has all the channels.
std::uint64_t elements_of(const ParameterType& type, const Size& size, std::uint64_t channels) {
  const std::size_t fields = type.scalar ? type.bytes / size_of(*type.scalar) : 1;
  if (fields > 4) return divide_up(size.n, fields);
  return fields > 1 ? size.n : size.n * channels;
}

}  // namespace

const std::string* given_value(const std::vector<Setting>& given, const std::string& name,
                               std::size_t position) {
  const auto last = std::find_if(given.rbegin(), given.rend(), [&](const Setting& setting) {
    return setting.name == name || (position > 0 && setting.name == std::to_string(position));
  });
  return last == given.rend() ? nullptr : &last->value;
}

Call infer_call(const ChosenKernel& chosen, const std::vector<ParameterType>& types,
                const std::vector<Setting>& given, const Size& size) {
  const KernelOutline& kernel = chosen.outline;
  const std::string* channels = given_value(given, "channels", 0);
  const std::uint64_t depth =
      channels != nullptr ? std::clamp<std::uint64_t>(read_count(*channels).value_or(1), 1, 1024)
                          : chosen.channels;
  Call call;
  std::vector<std::string> wanted;
  for (std::size_t k = 0; k < types.size(); ++k) {
    // A macro can hide how many parameters there are.
    const bool named = kernel.parameters.size() == types.size() && !kernel.parameters[k].empty();
    Argument& argument =
        call.arguments.emplace_back(named ? kernel.parameters[k] : std::to_string(k + 1), types[k]);
    refuse_unsupported(argument);
    const bool is_pointer = types[k].indirections > 0;
    const std::optional<std::uint64_t> guessed =
        is_pointer ? elements_of(types[k], size, depth) : guess(argument, kernel, size);
    if (const std::string* text = given_value(given, argument.name, k + 1)) {
      set_from_text(argument, *text);
      // Any integer could be a length that the buffers must match.
      if (is_pointer || (!is_float(types[k].scalar.value_or(DType::f32)) && text != channels))
        call.follows_the_size = false;
    } else if (!guessed) {
      wanted.push_back(phrase("@arg {}=VALUE", argument.name));
    } else if (is_pointer) {
      argument.elements = *guessed;
    } else {
      set_number(argument, *guessed);
    }
    if (argument.elements > most_buffer_bytes / std::max<std::size_t>(types[k].bytes, 1)) {
      fail_usage("parameter {}: no GPU holds {} elements", argument.name, argument.elements);
    }
  }
  if (!wanted.empty())
    fail_usage("{} has {} that cannot be guessed; give {}", kernel.name,
               wanted.size() == 1 ? "a parameter" : "parameters", join(wanted, " "));
  return call;
}

std::string describe_arguments(const Call& call) {
  std::vector<std::string> parts;
  for (const Argument& argument : call.arguments) {
    const ParameterType& type = argument.type;
    const DType scalar = type.scalar.value_or(DType::u8);
    std::string value = "null";
    if (type.indirections == 0) {
      value = format_element(&argument.value.bits, scalar);
    } else if (argument.elements > 0) {
      const std::size_t fields = type.bytes / size_of(scalar);
      value = fmt::format("{}{}[{}]", name_of(scalar), fields > 1 ? fmt::format("x{}", fields) : "",
                          argument.elements);
    }
    parts.push_back(fmt::format("{} = {}", argument.name, value));
  }
  return join(parts, ", ");
}

}  // namespace cudakit::lab
