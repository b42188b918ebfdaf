#include <fmt/core.h>

#include "gpu/device_array.hpp"
#include "support/oracle.hpp"
#include "support/random_data.hpp"

namespace cudakit::test {
namespace {

using gpu::Family;
using Offsets = std::array<std::size_t, 3>;

template <class T>
void check(const std::vector<T>& a, const std::vector<T>& b, const Options& options,
           Offsets offsets = {}) {
  const gpu::Stream stream;
  const auto on_a = DeviceArray<T>::input(stream, a, offsets[0]);
  const auto on_b = DeviceArray<T>::input(stream, b, offsets[1]);
  for (const ElementOp op : {ElementOp::add, ElementOp::add_scalar, ElementOp::scale}) {
    ElementwiseJob job{op, dtype_of<T>, a.size(), {Operand{a.data()}, Operand{b.data()}}, 1.1};
    const auto out = DeviceArray<T>::output(stream, a.size(), offsets[2]);
    gpu::Launch(device(), gpu::problem_of(job), options)
        .elementwise(stream, on_a.data(), on_b.data(), job.scalar, out.data());
    std::vector<T> result = out.download();
    job.out = result.data();
    EXPECT_EQ(find_mismatch(job, pool()), "")
        << fmt::format("{}, n {}, block {}, op {}", options.kernel, a.size(),
                       options.block.value_or(Block{}).x, static_cast<int>(op));
  }
}

template <class T>
class Elementwise : public testing::Test {};
using Floats = testing::Types<float, double>;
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
