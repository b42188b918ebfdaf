#include <gtest/gtest.h>

#include "base/text/phrase.hpp"
#include "base/text/text.hpp"
#include "cudakit/image.hpp"
#include "report/text.hpp"

namespace cudakit::test {
namespace {

TEST(LogText, SaysSoWhereTheStagesExceedTheTotal) {
  const auto says_so = [](double download) {
    const Report report{.timing_ms = {.startup = 200, .download = download, .total = 210}};
    return join(describe_run(report), "\n").find("(stages overlap)") != std::string::npos;
  };
  EXPECT_FALSE(says_so(5));
  EXPECT_TRUE(says_so(25));
}

}  // namespace
}  // namespace cudakit::test

TEST(Phrase, AnErrorCarriesItsOptionAndSpellsNoFlag) {
  try {
    cudakit::brighten(cudakit::ImageFiles{}, {}, {.threads = 5000});
    FAIL() << "it was not refused";
  } catch (const cudakit::Error& error) {
    EXPECT_EQ(error.option(), "threads");
    EXPECT_STREQ(error.what(), "`threads` 5000: the most is 4096");
  }
}

TEST(Phrase, UsersTextIsNotSearchedForOptions) {
  EXPECT_EQ(cudakit::phrase("{}: raise @max_pixels", "a@output.png"),
            "a@output.png: raise `max_pixels`");
}
