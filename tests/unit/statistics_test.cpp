#include <numeric>

#include "array/io/value_store.hpp"
#include "array/statistics/quantiles.hpp"
#include "array/statistics/radix_selection.hpp"
#include "base/files/store.hpp"
#include "cpu/decimal_codes.hpp"
#include "cpu/simd.hpp"
#include "cudakit/vector.hpp"
#include "support/oracle.hpp"
#include "support/random_data.hpp"

namespace cudakit::test {
namespace {

TEST(Dyadic, RoundsAsTheHardwareDoes) {
  const auto a = random_floats<double>(20'000, 1, -1074, 1023);
  const auto b = random_floats<double>(a.size(), 2, -60, 60);
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Dyadic x = Dyadic::of(a[i]);
    const std::uint64_t divisor = random_bits(3, i) >> (11 + i % 53) | 1;
    ASSERT_EQ((x * Dyadic::of(b[i])).rounded(), a[i] * b[i]) << a[i] << " " << b[i];
    ASSERT_EQ((x - Dyadic::of(b[i])).rounded(), a[i] - b[i]) << a[i] << " " << b[i];
    ASSERT_EQ(x.rounded(divisor), a[i] / static_cast<double>(divisor)) << a[i] << " " << divisor;
    ASSERT_EQ(Dyadic::of(std::fabs(a[i])).root(), std::sqrt(std::fabs(a[i]))) << a[i];
    ASSERT_EQ((x * x * Dyadic(UINT64_MAX) * Dyadic(divisor)).root(UINT64_MAX, divisor),
              std::fabs(a[i]));
  }
}

template <class T>
class SimdSelection : public testing::Test {};
TYPED_TEST_SUITE(SimdSelection, AllTypes);

TYPED_TEST(SimdSelection, FindsWhatSortingFindsWithinAnyLimits) {
  const auto values = random_elements<TypeParam>(3001, 5);
  std::vector<std::uint64_t> sorted(values.size());
  std::ranges::transform(values, sorted.begin(), radix_key<TypeParam>);
  std::ranges::sort(sorted);
  std::vector<double> many(101);
  std::iota(many.begin(), many.end(), 0);
  for (const std::vector<double>& percents :
       {std::vector{50.0}, std::vector{0.1, 33.3, 100.0}, many}) {
    for (const RadixSelection::Limits limits :
         {RadixSelection::Limits{11, 1 << 19, 0}, {16, 1 << 16, 50}, {5, 1, 0}}) {
      RadixSelection selection(dtype_of<TypeParam>, percents, limits, 0, 2);
      const ReduceJob all{dtype_of<TypeParam>, values.size(), {values.data()}};
      while (!selection.is_done()) {
        cpu::count_digits(selection.job_for(all.part(1000, 2001), 0));
        cpu::count_digits(selection.job_for(all.part(0, 1000), 1));
        ASSERT_TRUE(selection.end_pass());
      }
      for (const std::uint64_t rank : ranks_for(percents, values.size()))
        EXPECT_EQ(selection.found().at(rank), sorted[rank]);
    }
  }
}

TEST(Selection, NoticesValuesThatChangeBetweenPasses) {
  const std::vector<double> percents{50};
  RadixSelection selection(DType::f64, percents, {11, 1 << 19, 0}, 0, 1);
  for (const double value : {1.0, 5.0}) {
    cpu::count_digits(selection.job_for({DType::f64, 1, {&value}}, 0));
    EXPECT_EQ(selection.end_pass(), value == 1);
  }
}

TEST(Verifying, FindsAWrongQuantileAndAWrongSpread) {
  const std::vector<float> values{4, 1, 3, 2, 9};
  const ReduceJob job{DType::f32, values.size(), {values.data()}};
  for (const float claimed : {2.F, 3.F, 3.5F}) {
    ReferenceRanks ranks(DType::f32, {{2, radix_key(claimed)}});
    ranks.take(job, pool());
    EXPECT_EQ(ranks.find_mismatch(Reduction::median, claimed).empty(), claimed == 3);
  }
  const ReferenceTally tally = reference_for(job);
  EXPECT_EQ(tally.judge(Reduction::variance, {.real = 7.76}, DType::f32, {}).mismatch, "");
  EXPECT_NE(tally.judge(Reduction::variance, {.real = 7.76 + 1e-14}, DType::f32, {}).mismatch, "");
}

TEST(Verifying, FindsAWrongWeightedSum) {
  const std::vector<std::int16_t> a{1, 2, 3};
  std::vector<std::int8_t> out(a.size());
  const WeightedJob job{{{a.data(), DType::i16, {3, 3}}},
                        {.dtype = DType::i8, .exact = true, .divisor = {2, 2}},
                        a.size(),
                        out.data()};
  cpu::weighted_sum(job, 0, job.n);
  EXPECT_EQ(out, (std::vector<std::int8_t>{2, 3, 4}));
  EXPECT_EQ(find_mismatch(job, pool()), "");
  out[2] = 5;
  EXPECT_EQ(find_mismatch(job, pool()), "element 2 is 5, and should be 4");
}

TEST(Store, GivesBackWhatItKeptOnEitherSideOfItsLimit) {
  const auto bytes = random_samples<std::uint8_t>(5 << 20, 1);
  for (const std::uint64_t memory : {1U, 1000U, (4U << 20) + 1, 0U}) {
    Store store(memory);
    for (std::size_t at = 0, size = 1; at < bytes.size(); at += size, size = 3 * size + 1)
      store.append(std::span(bytes).subspan(at, std::min(size, bytes.size() - at)));
    std::vector<std::uint8_t> back;
    store.for_each_part([&](Bytes part) { back.insert(back.end(), part.begin(), part.end()); });
    EXPECT_TRUE(back == bytes) << memory;
  }
}

TEST(SimdDecimals, EveryDecimalOfNineDigitsHasACode) {
  double scale = 1;
  for (std::size_t places = 0; places <= cpu::most_decimal_places; ++places, scale *= 10) {
    std::vector<double> values{0.0, -0.0, std::nan(""), -999'999'999 / scale};
    for (unsigned i = 0; i < 10'000; ++i)
      values.push_back(static_cast<double>(random_bits(places, i) % 1'000'000'000 >> i % 30) /
                       scale);
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(values.data());
    std::vector<cpu::DecimalCode> codes(values.size());
    ASSERT_TRUE(cpu::pack_decimals(bytes, places, codes)) << places;
    std::vector<std::uint8_t> back(values.size() * sizeof(double));
    cpu::unpack_decimals(codes, places, back.data());
    EXPECT_TRUE(std::equal(back.begin(), back.end(), bytes)) << places;
  }
}

TEST(ValueStore, GivesBackEveryBitAsThePlacesGrow) {
  for (const double odd : {0.25, 0.1 + 0.2, 1e300, 5e-324, HUGE_VAL, 2147483647.0, std::nan("7")}) {
    std::vector<double> values(30'000);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = (static_cast<double>(i) - 50) / (i < 6000 ? 1 : i < 15'000 ? 10 : 10'000);
    values[25'000] = odd;
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(values.data());
    for (const std::uint64_t memory : {1001U, 0U}) {
      ValueStore store(DType::f64, memory);
      for (std::size_t at = 0; at < values.size(); at += 5000) store.append(bytes + 8 * at, 5000);
      ASSERT_EQ(store.size(), values.size());
      for (const std::size_t first : {0U, 4999U, 16'000U, 29'999U, 30'000U}) {
        std::vector<std::uint8_t> back(8 * (values.size() - first));
        store.read(first, values.size() - first, back.data());
        EXPECT_TRUE(std::equal(back.begin(), back.end(), bytes + 8 * first)) << odd << " " << first;
      }
    }
  }
}

TEST(Api, TakesStatisticsOfAnArrayInMemory) {
  const std::vector<double> values{1e9 + 1, 1e9 + 3, 1e9 + 2, 1e9 + 4, 1e9 + 5};
  const Report report = statistics(
      values, {{Reduction::variance, Percentile{87.5}}, 1, {}, true, 5}, {.verify = true});
  const VectorResult result = report.vector.value_or(VectorResult{});
  ASSERT_EQ(result.values.size(), 2U);
  EXPECT_EQ(result.values[0].number, 2.5);
  EXPECT_EQ(result.values[1].name, "p87.5");
  EXPECT_EQ(result.values[1].number, 1e9 + 4.5);
  EXPECT_EQ(result.distribution.value_or(Distribution{}).counts, std::vector<std::uint64_t>(5, 1));
  EXPECT_EQ(result.first_non_finite, std::nullopt);
  EXPECT_EQ(report.verified, true);
  EXPECT_THROW(statistics(values, {{Percentile{101}}}), Error);
}

}  // namespace
}  // namespace cudakit::test
