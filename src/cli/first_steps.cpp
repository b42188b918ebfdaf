#include "cli/first_steps.hpp"

#include <fmt/format.h>

#include "array/io/source.hpp"
#include "array/text/number_text.hpp"

namespace cudakit::cli {
namespace {

std::string text_of_scalar(const Scalar& scalar) {
  return std::visit(
      []<class Number>(Number number) {
        if constexpr (std::is_same_v<Number, HugeInteger>) {
          return fmt::to_string(number.nearest);
        } else {
          return fmt::to_string(number);
        }
      },
      scalar.value);
}

}  // namespace

decltype(VectorOutput::label) label_with_inputs(const Request& request) {
  if (!request.weighted.weights.empty() || request.weighted.mean) return nullptr;
  return [&request](std::uint64_t index) {
    const Generated& input = request.generated;
    const auto operand = [&](unsigned number) {
      return with_type(input.dtype, [&]<class T>(T) {
        const T value = generator_for(input, number).at<T>(index);
        return format_element(&value, input.dtype);
      });
    };
    const std::size_t width = is_float(input.dtype) ? (size_of(input.dtype) == 8 ? 20 : 11) : 2;
    return fmt::format("{:<{}} = {:<{}} {} {:<{}} = ", fmt::format("c[{}]", index),
                       fmt::format("c[{}]", input.n - 1).size(), operand(0), width,
                       request.command == "scale" ? '*' : '+',
                       request.scalar ? text_of_scalar(*request.scalar) : operand(1),
                       request.scalar ? 1 : width);
  };
}

std::string suggest_next(const Request& request, const Report& report) {
  const std::optional<LaunchReport>& launch = report.launch ? report.launch : report.planned_launch;
  if (!launch || !request.generate || request.command != "add" || request.options.grid) return "";
  if (request.options.kernel.empty()) {
    return fmt::format(
        "cudakit add --n {} --block {} --kernel simple    # The textbook's kernel: one element a "
        "thread",
        request.generated.n, launch->block[0]);
  }
  if (report.launch)
    return fmt::format("cudakit sweep add --kernels {}    # Which block is fastest?",
                       launch->kernel);
  return fmt::format(
      "cudakit add --n 10 --block 4 --kernel {} --dry-run -v    # Which thread takes which "
      "element?",
      launch->kernel);
}

}  // namespace cudakit::cli
