#include "cpu/png_filters.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "support/random_data.hpp"

namespace cudakit::test {
namespace {

using Samples = std::vector<std::uint8_t>;

int prediction(Filter filter, const cpu::Row& row, std::size_t i) {
  const bool edge = i < row.pixel_bytes;
  return predict(filter, {edge ? 0 : row.bytes[i - row.pixel_bytes], row.above[i],
                          edge ? 0 : row.above[i - row.pixel_bytes]});
}

void check_row(const cpu::Row& row) {
  std::array<std::uint64_t, filter_count> costs{};
  for (unsigned k = 0; k < filter_count; ++k) {
    const auto filter = static_cast<Filter>(k);
    Samples expected(row.size + cpu::unfilter_overread + 1);
    for (std::size_t i = 0; i < row.size; ++i) {
      expected[1 + i] = static_cast<std::uint8_t>(row.bytes[i] - prediction(filter, row, i));
      costs[k] += filter_cost(expected[1 + i], 0);
    }
    Samples found(expected.size());
    cpu::filter_row(filter, row, &found[1]);
    ASSERT_EQ(found, expected) << "filter " << k;
    cpu::unfilter_row(filter, {&found[1], row.above, row.size, row.pixel_bytes}, found.data());
    ASSERT_TRUE(std::equal(row.bytes, row.bytes + row.size, found.begin())) << "filter " << k;
  }
  EXPECT_EQ(static_cast<int>(cpu::choose_filter(row)),
            std::ranges::min_element(costs) - costs.begin());
}

TEST(SimdPngFilters, MatchTheDefinitionAtEveryPixelSize) {
  for (const std::size_t pixel_bytes : {1U, 2U, 3U, 4U, 6U, 8U}) {
    for (const std::size_t width : {1U, 2U, 65U, 5003U}) {
      const std::size_t size = width * pixel_bytes;
      Samples rows = random_samples<std::uint8_t>(2 * size + cpu::unfilter_overread, size);
      check_row({&rows[size], rows.data(), size, pixel_bytes});
      for (std::uint8_t& byte : rows)
        byte %= 8;  // Paeth's ties are common only among close values.
      check_row({&rows[size], rows.data(), size, pixel_bytes});
    }
  }
}

}  // namespace
}  // namespace cudakit::test
