// Through the public functions, on arrays in the GPU's memory: each must give the CPU's bits.
#include <fmt/format.h>

#include "cudakit/vector.hpp"
#include "gpu/device_array.hpp"
#include "support/oracle.hpp"
#include "support/random_data.hpp"

namespace cudakit::test {
namespace {

const Options on_cpu{.device = {DeviceKind::cpu}};

Statistics everything_and_percentiles() {
  Statistics request{.ddof = 1, .require_finite = true};
  for (const ReductionOp& op : reduction_ops) request.wanted.emplace_back(op.reduction);
  for (const double percent : {0.0, 1.0, 25.0, 75.0, 99.9, 100.0})
    request.wanted.emplace_back(Percentile{percent});
  return request;
}

std::string text_of(const Report& report) {
  const VectorResult result = report.vector.value_or(VectorResult{});
  std::string text = fmt::format("{}", result.first_non_finite.value_or(UINT64_MAX));
  for (const Value& value : result.values) text += fmt::format(", {} {}", value.name, value.text);
  return text;
}

template <class T>
void expect_the_same_statistics(const std::vector<T>& values, const Statistics& request,
                                unsigned block) {
  const gpu::Stream stream;
  const auto there = DeviceArray<T>::input(stream, values, block % 2);
  const Report report = statistics({there.data(), values.size(), dtype_of<T>}, request,
                                   {.block = Block{block}, .verify = true});
  EXPECT_EQ(text_of(report), text_of(statistics(values, request, on_cpu))) << "block " << block;
  EXPECT_EQ(report.verified, true) << report.mismatch;
  EXPECT_EQ(report.timing_ms.upload, 0);
}

template <class T>
class DeviceMemory : public testing::Test {};
TYPED_TEST_SUITE(DeviceMemory, AllTypes);

TYPED_TEST(DeviceMemory, StatisticsHaveTheBitsOfTheCpu) {
  for (const unsigned block : {33U, 1024U}) {
    const std::size_t n = block == 33 ? 5003 : lengths().back() / 8;
    expect_the_same_statistics(random_elements<TypeParam>(n, block), everything_and_percentiles(),
                               block);
  }
  expect_the_same_statistics(std::vector(9001, cast<TypeParam>(7)), {{Reduction::median}}, 256);
}

TYPED_TEST(DeviceMemory, NonFiniteValuesAreCountedAndFound) {
  if constexpr (std::is_integral_v<TypeParam>) {
    expect_the_same_statistics(std::vector(5000, most_of<TypeParam>), everything_and_percentiles(),
                               64);
  } else {
    for (const std::size_t first : {0U, 1500U, 4998U}) {
      std::vector values(5000, cast<TypeParam>(1));
      values[first] = cast<TypeParam>(-HUGE_VAL);
      expect_the_same_statistics(values, everything_and_percentiles(), 33);
      values.back() = cast<TypeParam>(std::nan(""));
      expect_the_same_statistics(values, everything_and_percentiles(), 33);
    }
  }
}

TYPED_TEST(DeviceMemory, ArraysOfAnyTypesAreAddedWhereTheyLie) {
  const gpu::Stream stream;
  const auto a = random_elements<TypeParam>(4099, 1);
  const auto b = random_floats<double>(a.size(), 2);
  const auto a_there = DeviceArray<TypeParam>::input(stream, a);
  const auto b_there = DeviceArray<double>::input(stream, b, 1);
  const auto out = DeviceArray<double>::output(stream, a.size());
  const Report report =
      add({a_there.data(), a.size(), dtype_of<TypeParam>}, {b_there.data(), a.size(), DType::f64},
          {out.data(), a.size(), DType::f64}, {.verify = true});
  std::vector<double> expected(a.size());
  add(a, b, expected, on_cpu);
  EXPECT_EQ(out.download(), expected);
  EXPECT_EQ(report.verified, true) << report.mismatch;
  EXPECT_EQ(report.timing_ms.upload + report.timing_ms.download, 0);
}

TEST(DeviceMemoryUse, ScalesInPlaceAndMixesWithTheHost) {
  const gpu::Stream stream;
  const auto there = DeviceArray<std::int64_t>::input(stream, {1, -2, 3});
  const Elements in(there.data(), 3, DType::i64);
  scale(in, 5, {there.data(), 3, DType::i64});
  std::vector<std::int64_t> here{10, 20, 30};
  add(in, here, here);
  EXPECT_EQ(here, (std::vector<std::int64_t>{15, 10, 45}));
  EXPECT_THROW(scale(in, INT64_MAX / 12, here), Error);
  EXPECT_THROW(reduce(in, {Reduction::sum}, on_cpu), Error);
}

}  // namespace
}  // namespace cudakit::test
