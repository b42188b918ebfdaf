#include <algorithm>

#include "array/io/source.hpp"
#include "array/promotion.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit {
namespace {

/// Memory sets no limit, but a slip of the finger should not start a job of days.
constexpr std::uint64_t most_generated_bytes = std::uint64_t{1} << 40;

class GeneratedSource final : public Source {
 public:
  GeneratedSource(const Generated& input, unsigned operand)
      : Source(phrase("@n {}", input.n), {input.dtype, {input.n}}),
        generator_(generator_for(input, operand)) {}

  [[nodiscard]] bool is_sequential() const override { return false; }

  std::size_t read(std::uint64_t first, std::size_t count, std::uint8_t* into) override {
    with_type(outline_.dtype, [&, generator = generator_]<class T>(T) {
      for (std::size_t i = 0; i < count; ++i)
        reinterpret_cast<T*>(into)[i] = generator.at<T>(first + i);
    });
    return count;
  }

 private:
  Generator generator_;
};

}  // namespace

Generator generator_for(const Generated& input, unsigned operand) {
  const Scalar& given = operand == 0 ? input.constants[0] : input.constants[1];
  const std::optional<AnyElement> constant = element_of(given, input.dtype);
  if (!constant) fail_usage("@fill: {}", describe_misfit(given, input.dtype));
  return {input.fill, *constant, random_bits(input.seed, operand)};
}

std::unique_ptr<Source> open_generated(const Generated& input, unsigned operand) {
  if (input.n > most_generated_bytes / size_of(input.dtype)) {
    fail("@n {}: that is {} of memory to go through, and the limit on generated input is 1 TiB",
         input.n,
         format_bytes(static_cast<double>(input.n) * static_cast<double>(size_of(input.dtype))));
  }
  return std::make_unique<GeneratedSource>(input, operand);
}

}  // namespace cudakit
