#include "gpu/geometry.hpp"

#include <gtest/gtest.h>

#include <set>

#include "cudakit/error.hpp"

namespace cudakit::gpu {
namespace {

Geometry plan(const Problem& problem, const Options& options) {
  return plan_launch(choose_rung(problem.family, options), problem, options, 100);
}

TEST(Geometry, ARungThatCannotLoopIsLaunchedSeveralTimes) {
  const Geometry geometry = plan(problem_of(ElementwiseJob{.n = (1ULL << 32) + 5}),
                                 {.block = Block{1}, .kernel = "simple"});
  EXPECT_EQ(geometry.grid[0], max_grid_x);
  EXPECT_EQ(geometry.launches, 3);
}

TEST(Geometry, ATallImageIsLaunchedInBands) {
  const ToneTable table({}, 8);
  const Geometry geometry =
      plan(problem_of(ToneJob{.shape = {1, 70'000, 3}, .table = &table}), {.block = Block{1, 1}});
  EXPECT_EQ(geometry.grid, (Extent{1, 65'535}));
  EXPECT_EQ(geometry.launches, 2);
}

TEST(Geometry, AHistogramsCountersSuitTheBlockAndTheGpu) {
  const auto kib = [](unsigned depth, unsigned channels, unsigned threads, unsigned most_kib) {
    return plan_shared_bytes(ladder(Family::histogram).back(),
                             problem_of(HistogramJob{nullptr, {9, 9, channels}, depth}), threads,
                             most_kib << 10) >>
           10;
  };
  EXPECT_EQ(kib(8, 4, 1024, 227), 96);
  EXPECT_EQ(kib(8, 3, 256, 227), 48);
  EXPECT_EQ(kib(8, 3, 1024, 64), 48);
  EXPECT_EQ(kib(8, 2, 1024, 64), 32);
  EXPECT_EQ(kib(16, 3, 32, 227), 192);
  EXPECT_EQ(kib(16, 1, 32, 64), 62);
}

TEST(Geometry, ARungThatCannotLoopRefusesTooSmallAGrid) {
  const Problem problem = problem_of(ElementwiseJob{.n = 1025});
  EXPECT_THROW(plan(problem, {.grid = 4, .kernel = "simple"}), Error);
  EXPECT_EQ(plan(problem, {.grid = 5, .kernel = "simple"}).idle_threads, 255);
  EXPECT_EQ(plan(problem, {.grid = 1}).launches, 1);
}

TEST(Geometry, IdleThreadsAreThoseWithNoAssignment) {
  for (const Rung& rung : ladder(Family::elementwise)) {
    for (const std::uint64_t n : {1U, 3U, 33U, 130U, 999U}) {
      for (const unsigned block : {1U, 7U, 32U}) {
        const Problem problem = problem_of(ElementwiseJob{.op = ElementOp::scale, .n = n});
        const Geometry geometry =
            plan(problem, {.block = Block{block}, .kernel = std::string(rung.name)});
        std::set<std::uint64_t> busy;
        for (const Assignment& each : list_assignments(rung, problem, geometry)) {
          busy.insert(each.block[0] * block + each.thread[0]);
        }
        EXPECT_LT(*busy.rbegin(), geometry.grid[0] * block);
        EXPECT_EQ(busy.size() + geometry.idle_threads, geometry.grid[0] * block) << rung.name << n;
      }
    }
  }
}

TEST(Geometry, AdviceNamesWhatIsWasteful) {
  EXPECT_EQ(advise({.grid = {9, 1, 1}, .block = {256, 1, 1}, .occupancy = 1}), "");
  EXPECT_NE(advise({.grid = {9, 1, 1}, .block = {33, 1, 1}}).find("wastes 31"), std::string::npos);
  EXPECT_NE(advise({.grid = {9, 1, 1}, .block = {32, 1, 1}, .occupancy = 0.5}).find("50%"),
            std::string::npos);
}

}  // namespace
}  // namespace cudakit::gpu
