// The public functions on spans, and the references that --verify relies on.
#include <atomic>

#include "cudakit/cudakit.hpp"
#include "support/oracle.hpp"

namespace cudakit::test {
namespace {

TEST(Api, AddsAndScalesInPlace) {
  std::vector<float> values{1, 2, 3};
  EXPECT_EQ(add(values, values, values, {.verify = true}).verified, true);
  EXPECT_EQ(scale(values, 0.25, values, {.verify = true}).verified, true);
  EXPECT_EQ(values, (std::vector<float>{0.5, 1, 1.5}));
}

TEST(Api, ReducesInTheOrderAskedFor) {
  const std::vector<double> values{1e100, 3, -1e100};
  const auto result = reduce(values, {Reduction::max, Reduction::sum, Reduction::mean})
                          .vector.value_or(VectorResult{});
  ASSERT_EQ(result.values.size(), 3);
  EXPECT_EQ(result.values[0].number, 1e100);
  EXPECT_EQ(result.values[1].number, 3);
  EXPECT_EQ(result.values[2].text, "1");
}

TEST(Api, IntegersFollowTheOverflowOption) {
  std::array<std::uint8_t, 3> values{1, 100, 200};
  EXPECT_THROW(scale(values, std::int64_t{256}, values), Error);
  EXPECT_THROW(scale(values, 0.5, values), Error);
  EXPECT_THROW(add(values, values, values), Error);
  values = {1, 100, 200};
  add(values, values, values, {.overflow = Overflow::saturate});
  EXPECT_EQ(values, (std::array<std::uint8_t, 3>{2, 200, 255}));
}

TEST(Api, PromotesMixedTypes) {
  const std::vector<std::uint8_t> small{1, 200};
  std::vector<std::int16_t> wider{-5, 300};
  EXPECT_EQ(add(small, wider, wider, {.verify = true}).verified, true);
  add(wider, 2U, wider);
  EXPECT_EQ(wider, (std::vector<std::int16_t>{-2, 502}));
  std::vector<double> halves(2);
  scale({small.data(), small.size(), DType::u8}, 0.5, halves);
  EXPECT_EQ(halves, (std::vector<double>{0.5, 100}));
  EXPECT_THROW(add(small, small, halves), Error);
}

static_assert(!std::is_convertible_v<std::string, Elements>);

TEST(Api, PlacesCountAcrossThreads) {
  std::vector<std::int16_t> values(3'000'000);
  values[2'000'000] = values[2'900'000] = -1;
  const Report report = reduce(values, {Reduction::argmin, Reduction::argmax}, {.threads = 3});
  const auto found = report.vector.value_or(VectorResult{}).values;
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].text, "2000000");
  EXPECT_EQ(found[1].text, "0");
}

TEST(Api, BrightensColourButNotAlpha) {
  std::vector<std::uint8_t> pixel{170, 10, 0, 128};
  const Report report = brighten(pixel, pixel, {1, 1, 4}, {.offset = 100}, {.verify = true});
  EXPECT_EQ(pixel, (std::vector<std::uint8_t>{255, 110, 100, 128}));
  EXPECT_EQ(report.image.value_or(ImageResult{}).clipped, 1);
}

TEST(Api, RefusesSpansOfDifferentLengths) {
  std::vector<float> two(2);
  const std::vector<float> three(3);
  EXPECT_THROW(add(two, three, two), Error);
  std::vector<std::uint8_t> samples(5);
  EXPECT_THROW(brighten(samples, samples, {2, 1, 3}, {}), Error);
}

TEST(Reference, FindsTheFirstWrongElement) {
  const std::vector<float> a{1, 2, 3};
  std::vector<float> out{2, 5, 7};
  EXPECT_EQ(
      find_mismatch(
          {ElementOp::scale, DType::f32, 3, {Operand{a.data()}}, AnyElement::of(2.0F), out.data()},
          pool()),
      "element 1 is 5, and should be 4");
}

TEST(Reference, FindsAChangedAlpha) {
  const std::vector<std::uint8_t> in{10, 10};
  std::vector<std::uint8_t> out{20, 20};
  EXPECT_EQ(find_mismatch(ToneJob{in.data(), out.data(), {1, 1, 2}}, 8, {.factor = 2}),
            "channel 2 of pixel (0, 0) is 20, and should be 10");
}

TEST(ThreadPool, RunsNestedLoopsAndPassesOnAFailure) {
  ThreadPool threads(4);
  std::atomic<std::size_t> total = 0;
  threads.for_each(50,
                   [&](std::size_t) { threads.for_each(20, [&](std::size_t i) { total += i; }); });
  EXPECT_EQ(total, 50 * 190);
  EXPECT_THROW(threads.for_each(50,
                                [](std::size_t i) {
                                  if (i == 7) throw std::logic_error("");
                                }),
               std::logic_error);
}

}  // namespace
}  // namespace cudakit::test
