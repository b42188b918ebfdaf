#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "image/preview/font.hpp"
#include "image/preview/layout.hpp"
#include "image/preview/resize.hpp"
#include "image/preview/sheet.hpp"

namespace cudakit::sheet {
namespace {

Pixels flat(ImageShape shape, unsigned depth, const std::vector<unsigned>& pixel) {
  Pixels image = Pixels::allocate(shape, depth);
  for (std::size_t i = 0; i < image.count() * shape.channels; ++i) {
    image.set_sample(i, pixel[i % shape.channels]);
  }
  return image;
}

std::size_t count_of(Colour colour, const Pixels& image) {
  std::size_t count = 0;
  const auto [red, green, blue] = colour;
  for (const std::uint8_t *at = image.row(0), *end = image.row(image.shape.height); at != end;
       at += 3) {
    count += at[0] == red && at[1] == green && at[2] == blue ? 1 : 0;
  }
  return count;
}

Pixels written(std::string_view text, int room) {
  Canvas canvas({400, 30}, {255, 255, 255});
  Font(Weight::regular, 20, {0, 0, 0}).write(canvas, text, 0, 22, room);
  return std::move(canvas).finish();
}

Pixels thumbnail_of(const Pixels& image, std::size_t pairs) {
  return as_rgb(resized(reduced(image.copy(), pairs),
                        fitted(size_of(image), largest_frame(size_of(image), pairs))));
}

bool same(const Pixels& a, const Pixels& b) {
  return std::ranges::equal(a.samples.span(), b.samples.span());
}

TEST(Preview, AThumbnailKeepsTheColourOfAnyKindOfImage) {
  const auto is_all = [](Colour colour, const Pixels& image) {
    const Pixels thumbnail = thumbnail_of(image, most_pairs);
    return thumbnail.count() > 0 && count_of(colour, thumbnail) == thumbnail.count();
  };
  EXPECT_TRUE(is_all({9, 9, 9}, flat({1, 1, 1}, 8, {9})));
  EXPECT_TRUE(is_all({9, 9, 9}, flat({60000, 2, 2}, 16, {9 * 257, 65535})));
  EXPECT_TRUE(is_all({1, 2, 3}, flat({2, 60000, 3}, 16, {257, 2 * 257, 3 * 257})));
  EXPECT_TRUE(is_all({1, 2, 3}, flat({701, 467, 4}, 8, {1, 2, 3, 255})));
  EXPECT_TRUE(is_all({255, 2, 3}, flat({2701, 1467, 3}, 8, {255, 2, 3})));
  EXPECT_TRUE(is_all({255, 255, 255}, flat({40, 30000, 1}, 8, {255})));
}

TEST(Preview, AReducedPixelIsTheMeanOfItsSquare) {
  for (const unsigned channels : {1U, 3U}) {
    Pixels image = Pixels::allocate({2003, 1801, channels}, 8);
    std::mt19937 random(channels);
    for (std::uint8_t& sample : image.samples.span()) sample = static_cast<std::uint8_t>(random());
    const Pixels small = reduced(image.copy(), most_pairs);
    ASSERT_EQ(small.shape, (ImageShape{667, 600, channels}));
    for (const std::size_t x : {0, 1, 333, 666}) {
      const std::size_t y = x * 599 / 666;
      unsigned sum = 0;
      for (unsigned k = 0; k < 9; ++k) sum += image.at(3 * x + k % 3, 3 * y + k / 3, channels - 1);
      EXPECT_EQ(small.at(x, y, channels - 1), (sum + 4) / 9) << x;
    }
  }
}

TEST(Preview, TransparencyShowsAChequerboardAndNoHiddenColour) {
  const Pixels thumbnail = thumbnail_of(flat({30, 20, 4}, 8, {255, 0, 0, 0}), most_pairs);
  const auto [darkest, lightest] = std::ranges::minmax(thumbnail.samples.span());
  EXPECT_GT(darkest, 200);
  EXPECT_GT(lightest - darkest, 10);
}

TEST(Preview, EveryThumbnailLandsOnTheSheet) {
  const std::vector<ImageShape> shapes{{30, 20, 3}, {20, 30, 3},   {1, 1, 3},
                                       {50, 10, 3}, {60000, 2, 3}, {1, 9000, 3}};
  for (const std::uint8_t count : std::array<std::uint8_t, 2>{1, 7}) {
    std::vector<Pair> pairs;
    for (unsigned i = 0; i < count; ++i) {
      pairs.push_back(
          {std::string(300 * i, '\xff'), "unchanged",
           reduced(flat(shapes[i % shapes.size()], 8, {0, i, 200}), count),
           [i](Pixels& thumbnail) { thumbnail = flat(thumbnail.shape, 8, {255, i, 200}); }});
      pairs.back().after.shares[0][255] = 1;
    }
    const Pixels sheet = draw_sheet("Title", "", pairs);
    for (std::uint8_t i = 0; i < count; ++i) {
      const std::size_t area = count_of({0, i, 200}, sheet);
      EXPECT_GT(area, 100U) << +i << " of " << +count;
      EXPECT_EQ(count_of({255, i, 200}, sheet), area) << +i << " of " << +count;
    }
  }
}

TEST(Preview, WhatCannotBeShownIsEscaped) {
  EXPECT_TRUE(same(written("a\n\x1b\xff", 400), written(R"(a\n\x1b\xff)", 400)));
  EXPECT_TRUE(same(written("写", 400), written(R"(\u{5199})", 400)));
  EXPECT_LT(Font(Weight::medium, 20, {}).width_of("éλж"), 60);
}

TEST(Preview, ALongNameLosesItsMiddle) {
  const std::string half(5000, 'x');
  const Pixels line = written("a" + half + "1" + half + "z", 200);
  EXPECT_TRUE(same(line, written("a" + half + "2" + half + "z", 200)));
  EXPECT_FALSE(same(line, written("b" + half + "1" + half + "z", 200)));
  EXPECT_FALSE(same(line, written("a" + half + "1" + half + "s", 200)));
  for (std::size_t y = 0; y < line.shape.height; ++y) {
    EXPECT_EQ(*std::min_element(line.row(y) + 3 * 201, line.row(y + 1)), 255);
  }
}

}  // namespace
}  // namespace cudakit::sheet
