#include <gtest/gtest.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/files/output_file.hpp"
#include "base/files/temporaries.hpp"
#include "image/batch/estimate.hpp"
#include "support/png_samples.hpp"

namespace cudakit::batch {
namespace {

class Forecasts : public testing::Test {
 protected:
  void SetUp() override {
    const std::string first = folder.path() + "/0.png";
    write_file(first, test::sample_of_empty_blocks().file());
    for (unsigned k = 1; k < 2500; ++k)
      std::filesystem::create_hard_link(first, fmt::format("{}/{}.png", folder.path(), k));
  }

  TemporaryFolder folder;
  ImageFiles request{.inputs = {folder.path()}, .out_dir = folder.path() + "/out"};
  Brightener brightener{Adjustment{.factor = 1.3}, false};
  ThreadPool pool{1};
};

TEST_F(Forecasts, FilesThatAreNotPlannedYetSaveTheirShareOfTheWhole) {
  std::map<std::size_t, double> early;
  const Plan plan = make_plan(request, pool, Purpose::brighten, "", [&](const auto& found) {
    early[found.size()] = forecast_unplanned(found, request, 4, brightener);
  });
  const double whole = forecast_gpu(plan.items, nullptr, {}, 4, brightener).seconds_saved;
  ASSERT_GT(whole, 0);
  ASSERT_EQ(early.size(), 2);
  EXPECT_NEAR(early[1024], whole * 1024 / 2500, whole / 1e6);
  EXPECT_NEAR(early[2048], whole * 2048 / 2500, whole / 1e6);
}

TEST_F(Forecasts, OtherShardsPipesAndMissingFilesSaveNothing) {
  const Found image{folder.path() + "/0.png"};
  const Found pipe{folder.path() + "/pipe.png"};
  ASSERT_EQ(mkfifo(pipe.path.c_str(), 0600), 0);  // Opening it would never return.
  const double one = forecast_unplanned({image}, request, 1, brightener);
  EXPECT_DOUBLE_EQ(forecast_unplanned({image, pipe, {"-"}, {"gone"}}, request, 1, brightener), one);
  request.shard = {1, 4};
  EXPECT_DOUBLE_EQ(forecast_unplanned({image}, request, 1, brightener), one / 4);
}

}  // namespace
}  // namespace cudakit::batch
