#include <fmt/format.h>

#include "gpu/device_array.hpp"
#include "support/oracle.hpp"
#include "support/random_data.hpp"

namespace cudakit::test {
namespace {

using Offsets = std::array<std::size_t, 3>;

template <class T>
void check(const std::vector<T>& a, const std::vector<T>& b, const Options& options,
           Offsets offsets = {}) {
  const gpu::Stream stream;
  const auto on_a = DeviceArray<T>::input(stream, a, offsets[0]);
  const auto on_b = DeviceArray<T>::input(stream, b, offsets[1]);
  for (const Operation& facts : element_ops) {
    const ElementOp op = facts.op;
    SCOPED_TRACE(fmt::format("{}, n {}, block {}, op {}", options.kernel, a.size(),
                             options.block.value_or(Block{}).x, static_cast<int>(op)));
    ElementwiseJob job{op,
                       dtype_of<T>,
                       a.size(),
                       {Operand{a.data()}, Operand{b.data()}},
                       AnyElement::of(cast<T>(3.1)),
                       nullptr,
                       options.overflow};
    const auto out = DeviceArray<T>::output(stream, a.size(), offsets[2]);
    const auto first_overflow = DeviceArray<unsigned long long>::output(stream, 1);
    stream.fill(first_overflow.data(), 0xff, sizeof no_overflow);
    const kernels::ElementwiseSettings settings{
        job.scalar, job.overflow == Overflow::saturate,
        job.overflow == Overflow::error ? first_overflow.data() : nullptr};
    gpu::Launch(device(), gpu::problem_of(job), options)
        .elementwise(stream, on_a.data(), on_b.data(), settings, out.data());
    std::vector<T> result = out.download();
    job.out = result.data();
    expect_result(job, first_overflow.download()[0]);
  }
}

template <class T>
class ElementwiseTypes : public testing::Test {};
TYPED_TEST_SUITE(ElementwiseTypes, AllTypes);

TYPED_TEST(ElementwiseTypes, EveryRungAndKindOfOverflow) {
  const auto a = random_elements<TypeParam>(10'007, 1);
  const auto b = random_elements<TypeParam>(10'007, 2);
  for (const gpu::Rung& rung : gpu::ladder(Family::elementwise)) {
    for (const Overflow overflow : {Overflow::error, Overflow::wrap, Overflow::saturate}) {
      Options options = launch_options(rung, 33);
      options.overflow = overflow;
      check(a, b, options, {1, 1, 1});
    }
  }
}

TYPED_TEST(ElementwiseTypes, TheFirstOverflowIsFoundInAHeadAPackOrATail) {
  constexpr std::size_t n = 66;
  for (const std::size_t at : {0U, 31U, 32U, 46U, 65U}) {
    for (const std::size_t run : {std::size_t{1}, n - at}) {
      for (const TypeParam extreme : {least_of<TypeParam>, most_of<TypeParam>}) {
        std::vector<TypeParam> a(n);
        std::fill_n(&a[at], run, extreme);
        check(a, a, {}, {1, 1, 1});
      }
    }
  }
}

template <class T>
void check_every_pair() {
  std::vector<T> a(1 << 16);
  std::vector<T> b(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    a[i] = static_cast<T>(i >> 8);
    b[i] = static_cast<T>(i);
  }
  for (const Overflow overflow : {Overflow::error, Overflow::wrap, Overflow::saturate})
    check(a, b, {.overflow = overflow});
}

TEST(ElementwiseBytes, EveryPair) {
  check_every_pair<std::int8_t>();
  check_every_pair<std::uint8_t>();
}

template <class T>
class Elementwise : public testing::Test {};
TYPED_TEST_SUITE(Elementwise, Floats);

TYPED_TEST(Elementwise, EveryRungLengthAndBlock) {
  for (const std::size_t n : lengths()) {
    const auto a = random_floats<TypeParam>(n, 1, -150, 20);  // With subnormal floats.
    const auto b = random_floats<TypeParam>(n, 2, -150, 20);
    for (const gpu::Rung& rung : gpu::ladder(Family::elementwise)) {
      for (const unsigned block : blocks) check(a, b, launch_options(rung, block));
    }
  }
}

TYPED_TEST(Elementwise, UnalignedHeadsAndTails) {
  for (const std::size_t n : {1U, 2U, 7U, 4099U}) {
    for (const Offsets offsets : {Offsets{1, 1, 1}, {2, 2, 2}, {3, 3, 3}, {0, 1, 0}, {1, 1, 0}}) {
      for (const unsigned block : {1U, 256U}) {
        check(random_floats<TypeParam>(n, 3), random_floats<TypeParam>(n, 4),
              {.block = Block{block}}, offsets);
      }
    }
  }
}

TYPED_TEST(Elementwise, AnyGridThatIsAcceptedCoversEverything) {
  for (const gpu::Rung& rung : gpu::ladder(Family::elementwise)) {
    for (const std::uint64_t grid : {1U, 7U, 1000U}) {
      if (!rung.loops() && grid < 1000) continue;
      Options options = launch_options(rung, 33);
      options.grid = grid;
      check(random_floats<TypeParam>(10'007, 5), random_floats<TypeParam>(10'007, 6), options);
    }
  }
}

}  // namespace
}  // namespace cudakit::test
