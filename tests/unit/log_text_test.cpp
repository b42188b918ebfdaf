#include <gtest/gtest.h>

#include "base/text/text.hpp"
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
