// Jobs that do not fit on the GPU at once.
#include "gpu/device_array.hpp"
#include "support/oracle.hpp"
#include "support/random_data.hpp"

namespace cudakit::test {
namespace {

constexpr std::uint64_t small_memory = 100'000;
constexpr std::size_t n = 100'003;

TEST(Backend, AddsGeneratedAndUploadedOperandsInPieces) {
  const auto a = random_floats<float>(n, 1);
  std::vector<float> out(n, -7);
  const ElementwiseJob job{ElementOp::add, DType::f32, n, {Operand{a.data()}, Operand{}}, {},
                           out.data()};
  Report report;
  expect_result(job, gpu::open_gpu(0, {.memory = small_memory})->run(job, report));
  EXPECT_EQ(report.launch.value_or(LaunchReport{}).count, 13);
}

TEST(Backend, NamesAnOverflowInALaterPiece) {
  std::vector<std::int32_t> values(n);
  values[70'001] = values[90'000] = 1 << 30;
  const ElementwiseJob job{ElementOp::scale,         DType::i32,        n,
                           {Operand{values.data()}}, AnyElement::of(2), values.data()};
  Report report;
  EXPECT_EQ(gpu::open_gpu(0, {.memory = small_memory})->run(job, report), 70'001);
}

TEST(Backend, ReducesInPieces) {
  const auto values = random_floats<double>(n, 2, -60, 60);
  const ReduceJob job{DType::f64, n, {values.data()}, everything};
  Report report;
  expect_totals(gpu::open_gpu(0, {.memory = small_memory})->run(job, report), job,
                reference_for(job));
}

TEST(Backend, BrightensInPieces) {
  const auto in = random_samples<std::uint8_t>(std::size_t{501} * 301 * 4, 3);
  std::vector<std::uint8_t> out(in.size(), poison);
  const ToneTable table(adjustments[0], 8);
  const ToneJob job{in.data(), out.data(), {501, 301, 4}, &table};
  Report report;
  EXPECT_EQ(gpu::open_gpu(0, {.memory = small_memory})->run(job, report),
            count_clipped(in.data(), in.size(), 4, adjustments[0]));
  EXPECT_EQ(find_mismatch(job, 8, adjustments[0]), "");
}

}  // namespace
}  // namespace cudakit::test
