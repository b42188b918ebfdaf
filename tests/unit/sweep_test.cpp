// Sampling, ranking and reporting, on a clock and samples of the test's own.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "gpu/occupancy.hpp"
#include "report/plot/sweep_svg.hpp"
#include "report/sweep_csv.hpp"
#include "report/sweep_text.hpp"
#include "report/sweep_tsv.hpp"
#include "sweep/advice.hpp"
#include "sweep/report_file.hpp"
#include "sweep/subjects/built_in/measure.hpp"
#include "sweep/timing/ranking.hpp"
#include "sweep/timing/sampler.hpp"

namespace cudakit::sweep {
namespace {

/// Its clock moves only by the samples that are taken.
struct FakeGpu {
  std::vector<double> true_ms;
  double noise = 0.001;
  double slowing_a_second = 0;
  std::mt19937 random{7};
  double seconds = 0;

  std::vector<Measurement> sample(double max_seconds = 10) {
    return sample_in_rounds({true_ms.size(),
                             [&](std::size_t k) {
                               const double ms = true_ms[k] * (1 + slowing_a_second * seconds) *
                                                 std::normal_distribution(1.0, noise)(random);
                               seconds += ms / 1000;
                               return ms;
                             },
                             [&] { return seconds; }, max_seconds});
  }
};

Row row_of(unsigned block, std::optional<Measurement> time, double occupancy = 1) {
  return {.size = {1 << 26},
          .launch = {.kernel = "vector",
                     .grid = {(1U << 24) / block, 1, 1},
                     .block = {block, 1, 1},
                     .occupancy = occupancy,
                     .occupancy_limit = occupancy < 1 ? "blocks per SM" : ""},
          .bytes = 800'000'000,
          .time = time};
}

SweepReport ranked(std::vector<Row> rows) {
  SweepReport report{.subject = "add",
                     .device = DeviceReport{DeviceKind::gpu, "A GPU", "", 0, 1, 4000},
                     .rows = std::move(rows)};
  rank(report);
  report.advice = advise(report);
  return report;
}

bool contains(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

TEST(Sampler, AnOutlierMovesNeitherTheMedianNorTheNoise) {
  const Measurement found = summarise({1.0, 1.01, 0.99, 1.0, 50});
  EXPECT_EQ(found.median_ms, 1);
  EXPECT_LT(found.noise, 0.01);
}

TEST(Sampler, StopsWhenQuietAndSpendsLittleOnTheSlow) {
  const auto found = FakeGpu{{1, 1.01, 5}}.sample();
  EXPECT_EQ(found[0].samples, 50);
  EXPECT_EQ(found[1].samples, 50);
  EXPECT_EQ(found[2].samples, 10);
  EXPECT_NEAR(found[1].median_ms, 1.01, 0.001);
}

TEST(Sampler, NoiseMeansMoreSamplesUpToTheTimeLimit) {
  FakeGpu gpu{{1, 1}, 0.05};
  gpu.sample(0.15);
  EXPECT_NEAR(gpu.seconds, 0.15, 0.003);
  const auto found = gpu.sample();
  EXPECT_EQ(found[0].samples, 100);
  EXPECT_NEAR(found[0].median_ms, 1, 0.015);
  EXPECT_NEAR(found[0].noise, 0.05, 0.015);
  EXPECT_EQ(FakeGpu{{9000}}.sample(1)[0].samples, 3);
}

TEST(Sampler, ShortKernelsAreQuietThoughTheClockIsCoarse) {
  EXPECT_EQ((FakeGpu{{0.003, 0.003}, 0.03}.sample()[0].samples), 50);
}

TEST(Sampler, WhatTheEventsCostIsMeasuredOnceAndTakenOff) {
  EventCost cost;
  int calls = 0;
  const auto time_nothing = [&] { return ++calls == 1 ? 0.05 : 0.001; };
  EXPECT_DOUBLE_EQ(cost.taken_from(0.004, time_nothing), 0.003);
  calls = 0;
  EXPECT_GT(cost.taken_from(0.0009, time_nothing), 0);
  EXPECT_EQ(calls, 0);
}

TEST(Sampler, DriftFavoursNone) {
  const auto found = FakeGpu{{1, 1, 1, 1}, 0.001, 0.5}.sample(0.5);
  const auto [least, most] = std::ranges::minmax(found, {}, &Measurement::median_ms);
  EXPECT_GT(least.median_ms, 1.1);
  EXPECT_LT(most.median_ms / least.median_ms, 1.003);
}

TEST(Ranking, TheSameSweepTwiceHasTheSameTiesAndWinner) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const auto times = FakeGpu{{0.26, 0.25, 0.25, 0.25}, 0.004, 0, std::mt19937(seed)}.sample();
    const SweepReport report = ranked({row_of(64, times[0]), row_of(128, times[1]),
                                       row_of(256, times[2]), row_of(512, times[3])});
    EXPECT_FALSE(report.rows[0].best);
    EXPECT_EQ(std::ranges::count(report.rows, true, &Row::best), 3);
    EXPECT_EQ(winner_of(report.rows), &report.rows[2]);
  }
}

TEST(Ranking, ANoisyRowDoesNotPassAQuietOneThatBeatIt) {
  const SweepReport report =
      ranked({row_of(64, {{1.08, 0.1, 5}}), row_of(128, {{1.02, 0, 5}}), row_of(256, {{1, 0, 5}})});
  EXPECT_EQ(std::ranges::count(report.rows, true, &Row::best), 1);
}

TEST(Ranking, UnderAMicrosecondIsATieOnlyForAnotherBuild) {
  std::vector rows{row_of(64, {{0.0014, 0, 5}}), row_of(256, {{0.0022, 0, 5}})};
  for (const bool is_rebuilt : {false, true}) {
    rows[0].program = FromProgram{.is_rebuilt = is_rebuilt};
    EXPECT_EQ(ranked(rows).rows[1].best, is_rebuilt);
  }
}

TEST(Ranking, EachSizeHasItsOwnBestAndTheAdviceGivesTheCause) {
  Row other_size = row_of(256, {{9, 0, 5}});
  other_size.size = {1 << 30};
  const SweepReport report =
      ranked({row_of(32, {{0.5, 0, 5}}, 0.5), row_of(256, {{0.25, 0, 5}}), other_size});
  EXPECT_TRUE(report.rows[2].best);
  ASSERT_EQ(report.advice.size(), 2);
  EXPECT_EQ(report.advice[0], "For 67108864, use block 256, at 80% of the memory's peak.");
  EXPECT_PRED2(contains, report.advice[1], "Block 32 takes 2.00x as long: it fills only 50%");
}

/// Rejects the blocks of 64 and 1024, and counts what is sampled.
struct FakeRig : Rig {
  FakeRig(std::span<Row> of, std::vector<std::size_t>& log) : rows(of), sampled(log) {}
  void check(std::size_t k) override {
    if (rows[k].block_threads() == 64) rows[k].reject(RowStatus::wrong, "it wrote past the end");
    if (rows[k].block_threads() == 1024) rows[k].reject(RowStatus::invalid, "registers");
  }
  double sample(std::size_t k) override {
    sampled.push_back(k);
    return 1;
  }
  std::span<Row> rows;
  std::vector<std::size_t>& sampled;
};

TEST(Measure, WhatIsWrongOrInvalidIsNeitherTimedNorRankedAndASmallProblemIsMarked) {
  std::vector rows{row_of(64, {}), row_of(256, {}), row_of(1024, {})};
  std::vector<std::size_t> sampled;
  measure(rows, {}, 1 << 30,
          [&](std::span<Row> group) { return std::make_unique<FakeRig>(group, sampled); });
  EXPECT_EQ(std::ranges::count(sampled, 1), sampled.size());
  const SweepReport report = ranked(rows);
  EXPECT_EQ(std::ranges::count(report.rows, true, &Row::best), 1);
  const Lines lines = describe_sweep(report, {});
  EXPECT_PRED2(contains, lines[1], "wrong: it wrote past the end");
  EXPECT_PRED2(contains, lines[2], "20%*");
  EXPECT_PRED2(contains, lines[4], "warm in the L2");
  const Lines for_scripts = to_tsv(report);
  ASSERT_EQ(for_scripts.size(), 4);
  for (const std::string& line : for_scripts) EXPECT_EQ(std::ranges::count(line, '\t'), 18);
  EXPECT_PRED2(contains, for_scripts[1], "\tfalse\twrong\tit wrote past the end");
  EXPECT_PRED2(contains, for_scripts[2], "\ttrue\tok\t");
}

TEST(Occupancy, NamesItsLimit) {
  const gpu::Properties device{.multiprocessors = 100,
                               .threads_per_multiprocessor = 2048,
                               .blocks_per_multiprocessor = 32,
                               .registers_per_block = 65536,
                               .shared_bytes_per_multiprocessor = 200'000,
                               .most_shared_bytes_per_block = 190'000};
  const auto limit_of = [&](unsigned block, int resident, std::uint64_t shared,
                            std::uint64_t grid = 1'000'000) {
    LaunchReport launch{.grid = {grid, 1, 1}, .block = {block, 1, 1}, .shared_bytes = shared};
    gpu::describe_occupancy(device, resident, launch);
    gpu::limit_occupancy_to_grid(device, launch);
    return launch.occupancy_limit;
  };
  EXPECT_EQ(limit_of(256, 8, 0), "");
  EXPECT_EQ(limit_of(768, 2, 0), "block size");
  EXPECT_EQ(limit_of(32, 32, 0), "blocks per SM");
  EXPECT_EQ(limit_of(256, 4, 48'000), "shared memory");
  EXPECT_EQ(limit_of(256, 4, 0), "registers");
  EXPECT_EQ(limit_of(256, 8, 0, 10), "grid size");
  EXPECT_PRED2(contains,
               gpu::name_exceeded_limit(device, 512, {.block = {1024, 1, 1}, .registers = 128}),
               "registers");
  EXPECT_PRED2(contains,
               gpu::name_exceeded_limit(device, 256, {.block = {1024, 1, 1}, .registers = 32}),
               "__launch_bounds__");
}

TEST(SweepReport, NamesStayText) {
  Row row = row_of(256, {{1, 0, 5}});
  row.launch.kernel = "=k<\"a\",&>\x1b";
  Row tile = row;
  tile.launch.block = {16, 16, 1};
  for (const Row& each : {row, tile}) {
    SweepReport report = ranked({each});
    report.subject = "-'</title>\n.cu";
    EXPECT_PRED2(contains, to_csv(report), R"("'-'</title>\n.cu","A GPU","'=k<""a"",&>\x1b",)");
    const std::string svg = to_svg(report);
    EXPECT_PRED2(contains, svg, R"(=k&#60;&#34;a&#34;,&#38;&#62;\x1b)");
    EXPECT_EQ(svg.find("</title>"), svg.rfind("</title>"));
    EXPECT_FALSE(contains(describe_sweep(report, {})[1], "\x1b"));
    const SweepReport read = parse_report(to_json(report), "json");
    EXPECT_EQ(read.subject, report.subject);
    EXPECT_EQ(to_json(read), to_json(report));
  }
}

}  // namespace
}  // namespace cudakit::sweep
