#include "core/exact_sum.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace cudakit {
namespace {

constexpr double largest = std::numeric_limits<double>::max();
constexpr double infinity = std::numeric_limits<double>::infinity();

double sum_of(std::initializer_list<double> values, std::uint64_t divisor = 1) {
  ExactSum sum;
  for (const double value : values) sum.add(value);
  return sum.rounded(divisor);
}

TEST(ExactSum, KeepsWhatCancellationWouldLose) {
  EXPECT_EQ(sum_of({1e300, 1, -1e300}), 1);
  EXPECT_EQ(sum_of({largest, largest, -0x1p-1074, -largest, -largest}), -0x1p-1074);
  EXPECT_EQ(sum_of({}), 0);
}

TEST(ExactSum, RoundsOnceAndTiesToEven) {
  EXPECT_EQ(sum_of({1, 0x1p-53}), 1);
  EXPECT_EQ(sum_of({1, 0x1p-53, 0x1p-1074}), 1 + 0x1p-52);
  EXPECT_EQ(sum_of({-1, -0x1p-52, -0x1p-53}), -1 - 0x1p-51);
}

TEST(ExactSum, OverflowsOnlyInTheFinalRounding) {
  EXPECT_EQ(sum_of({largest, 0x1p969}), largest);
  EXPECT_EQ(sum_of({largest, 0x1p970}), infinity);
  EXPECT_EQ(sum_of({largest, largest}, 2), largest);
}

TEST(ExactSum, MeansAreCorrectlyRounded) {
  EXPECT_EQ(sum_of({1}, 3), 1.0 / 3);
  EXPECT_EQ(sum_of({0x1p-1074}, 2), 0);
  EXPECT_EQ(sum_of({0x3p-1074}, 2), 0x2p-1074);
}

TEST(ExactSum, NonFiniteValuesFollowIeee) {
  EXPECT_EQ(sum_of({infinity, -largest}), infinity);
  EXPECT_EQ(sum_of({1, -infinity}), -infinity);
  EXPECT_TRUE(std::isnan(sum_of({infinity, -infinity})));
  EXPECT_TRUE(std::isnan(sum_of({1, std::nan("")})));
}

}  // namespace
}  // namespace cudakit
