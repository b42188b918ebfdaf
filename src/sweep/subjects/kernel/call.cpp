#include "sweep/subjects/kernel/call.hpp"

#include <algorithm>

#include "array/promotion.hpp"
#include "array/text/number_text.hpp"
#include "base/errors.hpp"
#include "base/text/number_syntax.hpp"
#include "base/text/text.hpp"
#include "sweep/subjects/kernel/conventions.hpp"

namespace cudakit::sweep {
namespace {

constexpr std::uint64_t most_buffer_bytes = std::uint64_t{1} << 56;

void refuse_unsupported(const Argument& argument) {
  const ParameterType& type = argument.type;
  if (type.indirections > 1 ||
      (type.indirections == 0 && (!type.scalar || size_of(*type.scalar) != type.bytes))) {
    fail(
        "parameter {} is a {}, which a sweep cannot make; pass plain pointers and numbers, or let "
        "its program call it with @run",
        argument.name, type.indirections > 1 ? "pointer to pointers" : "struct");
  }
}

void set_number(Argument& argument, const Scalar& number) {
  const DType dtype = argument.dtype();
  const std::optional<AnyElement> element = element_of(number, dtype);
  if (!element) fail_usage("parameter {}: {}", argument.name, describe_misfit(number, dtype));
  argument.value = *element;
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
  if (meaning == Meaning::depth && size.depth > 0) return size.depth;
  const bool has_sides = std::ranges::any_of(kernel.integers, [](const std::string& name) {
    return meaning_of(name) == Meaning::width || meaning_of(name) == Meaning::height;
  });
  if (has_sides && meaning == Meaning::length) return size.n;
  const bool is_side = meaning == Meaning::length || meaning == Meaning::side;
  return is_side && size.width == size.height && (size.depth == 0 || size.depth == size.width)
             ? std::optional<std::uint64_t>(size.width)
             : std::nullopt;
}

/// In float A[N][N], an element is a whole row; in a uchar3, it has all the channels.
std::uint64_t elements_of(const ParameterType& type, const Size& size, std::uint64_t channels) {
  const std::size_t fields = type.scalar ? type.bytes / size_of(*type.scalar) : 1;
  if (fields > 4) return divide_up(size.n, fields);
  return fields > 1 ? size.n : size.n * channels;
}

/// Expressions may use each other's values, so each argument is worked out when it is first needed.
class Inference {
 public:
  explicit Inference(const CallContext& context) : context_(context) {
    const KernelOutline& kernel = context.kernel.outline;
    const std::vector<ParameterType>& types = context.code.parameters;
    for (std::size_t k = 0; k < types.size(); ++k) {
      // A macro can hide how many parameters there are.
      const bool named = kernel.parameters.size() == types.size() && !kernel.parameters[k].empty();
      call_.arguments.push_back({named ? kernel.parameters[k] : std::to_string(k + 1), types[k]});
      refuse_unsupported(call_.arguments.back());
    }
    states_.resize(types.size());
  }

  Call infer() {
    for (std::size_t k = 0; k < states_.size(); ++k) settle(k);
    if (!wanted_.empty()) refuse_wanted();
    for (const Variable& variable : context_.code.variables) {
      Argument array{variable.name, variable.type, 1};
      array.input = contents_of(array, context_.options.inputs, 0);
      if (array.input && array.input->file != nullptr &&
          array.input->file->outline.size() > array.fields()) {
        fail("{}: it has {} values, and {} holds {}", array.input->file->path,
             array.input->file->outline.size(), array.name, array.fields());
      }
      array.name = variable.symbol;
      call_.variables.push_back(array);
    }
    return call_;
  }

 private:
  enum class State { untouched, begun, settled };

  [[noreturn]] void refuse_wanted() const {
    fail_usage("{} has {} that cannot be guessed; give {}", context_.kernel.outline.name,
               wanted_.size() == 1 ? "a parameter" : "parameters", join(wanted_, " "));
  }

  std::optional<double> look_up(const std::string& name) {
    const auto argument = std::ranges::find(call_.arguments, name, &Argument::name);
    if (argument == call_.arguments.end()) return context_.names(name);
    const auto k = static_cast<std::size_t>(argument - call_.arguments.begin());
    if (states_[k] == State::begun) {
      if (const auto other = context_.names(name)) return other;  // As in --arg n=n/4.
      fail_usage("@arg {}: its value depends on itself", name);
    }
    const std::size_t before = wanted_.size();
    settle(k);
    if (wanted_.size() > before) refuse_wanted();
    return call_.value_of(name);
  }

  NameLookup names() {
    return [this](const std::string& name) { return look_up(name); };
  }

  std::optional<Contents> contents_of(const Argument& argument, const std::vector<Setting>& given,
                                      std::size_t position) {
    const std::string* text = given_value(given, argument.name, position);
    if (text == nullptr) return std::nullopt;
    if (argument.type.indirections == 0)
      fail_usage("parameter {} is no buffer; give its value with @arg", argument.name);
    Contents contents;
    if (const auto file = context_.arrays.find(*text); file != context_.arrays.end()) {
      contents.file = &file->second;
    } else {
      const std::size_t dots = text->find("..");
      const std::string option = phrase("@input {}", argument.name);
      contents.low = evaluate(text->substr(0, dots), names(), option);
      contents.high = dots == std::string::npos ? contents.low
                                                : evaluate(text->substr(dots + 2), names(), option);
    }
    contents.check_fit(argument.dtype(), argument.name);
    return contents;
  }

  void settle(std::size_t k) {
    if (states_[k] != State::untouched) return;
    states_[k] = State::begun;
    Argument& argument = call_.arguments[k];
    const std::string* text = given_value(context_.options.arguments, argument.name, k + 1);
    argument.input = contents_of(argument, context_.options.inputs, k + 1);
    argument.expected = contents_of(argument, context_.options.expectations, k + 1);
    argument.type.indirections > 0 ? settle_length(argument, text) : settle_number(argument, text);
    states_[k] = State::settled;
  }

  void settle_length(Argument& argument, const std::string* text) {
    const std::string* channels = given_value(context_.options.arguments, "channels", 0);
    argument.elements = elements_of(
        argument.type, context_.size,
        channels != nullptr ? std::clamp<std::uint64_t>(read_count(*channels).value_or(1), 1, 1024)
                            : context_.kernel.channels);
    const auto length_of = [&](const std::optional<Contents>& contents) {
      const bool is_file = contents && contents->file != nullptr;
      return is_file ? divide_up(contents->file->outline.size(), argument.fields()) : 0;
    };
    const std::uint64_t stored = std::max(length_of(argument.input), length_of(argument.expected));
    // What is expected may be only the start of a buffer.
    if (stored > argument.elements || length_of(argument.input) > 0) argument.elements = stored;
    if (text != nullptr) {
      const std::string option = phrase("@arg {}", argument.name);
      argument.elements = *text == "null" ? 0 : evaluate_count(*text, names(), option);
      if (argument.elements < stored)
        fail_usage("{}={}: its file has {} elements", option, *text, stored);
    }
    if (text != nullptr || stored > 0) call_.follows_the_size = false;
    if (argument.elements > most_buffer_bytes / std::max<std::size_t>(argument.type.bytes, 1))
      fail_usage("parameter {}: no GPU holds {} elements", argument.name, argument.elements);
  }

  void settle_number(Argument& argument, const std::string* text) {
    if (text == nullptr) {
      const auto guessed = guess(argument, context_.kernel.outline, context_.size);
      if (!guessed) return wanted_.push_back(phrase("@arg {}=VALUE", argument.name));
      call_.is_told_the_size = true;
      return set_number(argument, *guessed);
    }
    const bool is_integer = !is_float(argument.dtype());
    // Any integer could be a length that the buffers must match.
    if (is_integer && argument.name != "channels") call_.follows_the_size = false;
    const std::optional<std::uint64_t> count = read_count(*text);
    std::optional<Scalar> number = count ? Scalar(*count) : read_scalar(*text);
    if (*text == "true" || *text == "false") number = std::int64_t{*text == "true" ? 1 : 0};
    if (!number) {
      const double value = evaluate(*text, names(), phrase("@arg {}", argument.name));
      number = is_integer && std::fabs(value) < 0x1p63 ? Scalar(static_cast<std::int64_t>(value))
                                                       : Scalar(value);
    }
    set_number(argument, *number);
  }

  const CallContext& context_;
  Call call_;
  std::vector<State> states_;
  std::vector<std::string> wanted_;
};

}  // namespace

// Random bytes would make any other struct's floats NaN or huge, and its bools invalid.
Generator Argument::generator(std::size_t number) const {
  const bool random = type.scalar && dtype() != DType::boolean;
  return {random ? Fill::random : Fill::constant, {}, random_bits(0, number)};
}

Buffer Argument::make_values(std::size_t number) const {
  const Generator values = generator(number);
  const std::uint64_t count = elements * fields();
  if (input) return input->make(dtype(), count, values.state);
  Buffer buffer(count * size_of(dtype()));
  with_type(dtype(), [&]<class T>(T) {
    for (std::uint64_t i = 0; i < count; ++i) buffer.as<T>()[i] = values.at<T>(i);
  });
  return buffer;
}

std::optional<double> Call::value_of(const std::string& name) const {
  const auto argument = std::ranges::find(arguments, name, &Argument::name);
  if (argument == arguments.end()) return std::nullopt;
  if (argument->type.indirections > 0) return static_cast<double>(argument->elements);
  return with_type(argument->dtype(),
                   [&]<class T>(T) { return cast<double>(argument->value.as<T>()); });
}

const std::string* given_value(const std::vector<Setting>& given, const std::string& name,
                               std::size_t position) {
  const auto last = std::find_if(given.rbegin(), given.rend(), [&](const Setting& setting) {
    return setting.name == name || (position > 0 && setting.name == std::to_string(position));
  });
  return last == given.rend() ? nullptr : &last->value;
}

Call infer_call(const CallContext& context) {
  return Inference(context).infer();
}

std::vector<std::size_t> match_buffers(const Call& reference, const Call& call) {
  std::vector<const Argument*> buffers;
  for (const Argument& argument : call.arguments) {
    if (argument.has_buffer()) buffers.push_back(&argument);
  }
  const auto namesake_of = [&](const Argument& argument) {
    return static_cast<std::size_t>(std::ranges::find(buffers, argument.name, &Argument::name) -
                                    buffers.begin());
  };
  const bool by_name = std::ranges::all_of(reference.arguments, [&](const Argument& argument) {
    return !argument.has_buffer() || namesake_of(argument) < buffers.size();
  });
  std::vector<std::size_t> places;
  for (const Argument& argument : reference.arguments) {
    if (!argument.has_buffer()) continue;
    const std::size_t place = by_name ? namesake_of(argument) : places.size();
    if (place >= buffers.size() || buffers[place]->dtype() != argument.dtype()) {
      fail_usage("@reference: its buffer {} matches none of ({}), by name or by turn and type",
                 argument.name, describe_arguments(call));
    }
    places.push_back(place);
  }
  return places;
}

std::string describe_arguments(const Call& call) {
  std::vector<std::string> parts;
  for (const Argument& argument : call.arguments) {
    const ParameterType& type = argument.type;
    const DType scalar = argument.dtype();
    std::string value = "null";
    if (type.indirections == 0) {
      value = format_element(&argument.value.bits, scalar);
    } else if (argument.elements > 0) {
      const std::size_t fields = argument.fields();
      value = fmt::format("{}{}[{}]", name_of(scalar), fields > 1 ? fmt::format("x{}", fields) : "",
                          argument.elements);
    }
    parts.push_back(fmt::format("{} = {}", argument.name, value));
  }
  return join(parts, ", ");
}

}  // namespace cudakit::sweep
