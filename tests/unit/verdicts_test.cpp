// What counts as the same result, and what follows for a user's kernel.
#include <gtest/gtest.h>

#include "sweep/advice.hpp"
#include "sweep/check/agreement.hpp"
#include "sweep/check/block_totals.hpp"
#include "sweep/check/host_copies.hpp"
#include "sweep/check/sanitizer.hpp"
#include "sweep/source/kernel_traits.hpp"
#include "sweep/timing/ranking.hpp"

namespace cudakit::sweep {
namespace {

/// Each letter is a row's result, and a space starts other macros. For each row: + if others agree,
/// ? if nothing checked it, x if it is wrong.
std::string verdicts_on(std::string_view results) {
  std::deque<Row> rows;
  std::vector<Vote> votes;
  std::string defines = "A";
  for (const char result : results) {
    if (result == ' ') {
      defines += "A";
    } else {
      votes.push_back(
          {&rows.emplace_back(Row{.defines = defines}), static_cast<std::size_t>(result)});
    }
  }
  std::string verdicts;
  for (const Judgement& judgement : judge_by_agreement(votes)) {
    const char if_sound = judgement.checked_by == CheckedBy::agreement ? '+' : '?';
    verdicts += judgement.fault.empty() ? if_sound : 'x';
  }
  return verdicts;
}

TEST(Agreement, OnlyTheLargestGroupIsRight) {
  EXPECT_EQ(verdicts_on("aaa"), "+++");
  EXPECT_EQ(verdicts_on("baacd"), "x++xx");
  EXPECT_EQ(verdicts_on("bbaaa"), "xx+++");
}

TEST(Agreement, WithNoLargestGroupNoneIs) {
  EXPECT_EQ(verdicts_on("abc"), "xxx");
  EXPECT_EQ(verdicts_on("aabb"), "xxxx");
  EXPECT_EQ(verdicts_on("a"), "?");
}

TEST(Agreement, OtherMacrosMayDifferButCountInFavour) {
  EXPECT_EQ(verdicts_on("a a b"), "++?");
  EXPECT_EQ(verdicts_on("aa bb"), "++++");
  EXPECT_EQ(verdicts_on("aa ab"), "+++x");
}

template <class T>
bool allows(Tolerance tolerance, T a, T b) {
  Mismatch mismatch;
  mismatch.add(bytes_of(agent::encode(a)), bytes_of(agent::encode(b)),
               std::is_integral_v<T> ? DType::i32 : DType::f32, tolerance);
  return !mismatch.first;
}

TEST(Tolerance, FollowsTheSizeOfTheValues) {
  EXPECT_FALSE(allows({1e-3, 5e-7}, 1e-6F, 0.0F));
  EXPECT_TRUE(allows({1e-3, 1e6}, 20.0F, -20.0F));
  EXPECT_TRUE(allows({1e-3, 1}, NAN, -NAN));
  EXPECT_FALSE(allows({1e-3, 1}, HUGE_VALF, 3e38F));
  EXPECT_FALSE(allows({1e-3, 1}, 1'000'000, 1'000'001));
}

using Copies = std::vector<std::vector<float>>;

/// = for the same data, x for other data, and ? where the copies do not settle it.
char verdict_on(const Copies& own, const Copies& other, const OutputRules& rules = {},
                const Copies& again = {}) {
  std::array<HostCopies, 3> runs;
  const std::array lists{&own, &other, &again};
  for (std::size_t k = 0; k < runs.size(); ++k) {
    for (const std::vector<float>& values : *lists[k])
      runs[k].add({reinterpret_cast<const char*>(values.data()), 4 * values.size()}, false);
  }
  if (!again.empty()) runs[0].study_noise(runs[2], rules);
  runs[0].learn_what_is_fed(HostCopies(), rules);
  const OutputVerdict verdict = runs[0].judge(runs[1], rules);
  if (verdict.difference) return 'x';
  return verdict.is_same ? '=' : '?';
}

TEST(HostCopies, EachCopyIsComparedOrElseTheLargest) {
  EXPECT_EQ(verdict_on({{1, 2}, {3}}, {{1, 2.0001F}, {3}}), '=');
  EXPECT_EQ(verdict_on({{1, 2}, {3}}, {{1, 2}, {4}}), 'x');
  EXPECT_EQ(verdict_on({{9}, {8}, {1, 2}}, {{7}, {1, 2}}), '=');
  EXPECT_EQ(verdict_on({{9}, {8}, {1, 2}}, {{7}, {2, 1}}), 'x');
  EXPECT_EQ(verdict_on({}, {}), '?');
}

TEST(HostCopies, WhatDiffersBetweenRunsSettlesNothing) {
  EXPECT_EQ(verdict_on({{1, 2}, {3}}, {{1, 2}, {4}}, {}, {{1, 2}, {5}}), '=');
  EXPECT_EQ(verdict_on({{1, 2}}, {{5, 6}}, {}, {{7, 8}}), '?');
}

TEST(HostCopies, PartialSumsAreHeldToTheirTotal) {
  EXPECT_EQ(verdict_on({{1, 2, 3, 4}}, {{3, 7}}, {.has_block_totals = true}), '=');
  EXPECT_EQ(verdict_on({{1, 2, 3, 4}}, {{3, 8}}, {.has_block_totals = true}), '?');
  EXPECT_EQ(verdict_on({{1, 2, 3, 4}}, {{4, 3, 2, 1}}, {.has_block_totals = true}), '?');
}

bool totals_agree(const std::vector<float>& a, const std::vector<float>& b, std::string_view code) {
  const auto totals_of = [](const std::vector<float>& values) {
    return BlockTotals({reinterpret_cast<const std::uint8_t*>(values.data()), 4 * values.size()},
                       DType::f32);
  };
  return totals_of(a).agree_with(totals_of(b), 1e-3, traits_of(lex(code).tokens, {}).may_pick);
}

TEST(BlockTotals, AgreeInAnExtremeOnlyIfTheKernelAddsNothingUp) {
  EXPECT_TRUE(totals_agree({1, 2, 3, 4}, {3, 7}, "s[t] += s[t + k];"));
  EXPECT_FALSE(totals_agree({1, 2, 3, 4}, {3, 7.005F}, "s[t] += s[t + k];"));
  EXPECT_TRUE(
      totals_agree({1, 9, 3, 4}, {9, 4}, "for (; i < n; i += k) if (s[i] > m) m = s[i]; j += 2;"));
  for (const char* code :
       {"v += a[i]; o = fmaxf(v, 0);", "s[t] = s[t] + s[k];", "o = blockSum(v);"})
    EXPECT_FALSE(totals_agree({0, 5, 2}, {0, 3}, code)) << code;
}

TEST(BlockTotals, AgreeInATotalThatReplacesTheFirst) {
  const char* const sums = "s[t] += s[t + k];";
  const std::vector<float> eight{36, 2, 3, 4, 5, 6, 7, 8};
  for (const std::vector<float>& fewer : {std::vector<float>{36, 7, 11, 15}, {36, 26}, {36}}) {
    EXPECT_TRUE(totals_agree(eight, fewer, sums)) << fewer.size();
    EXPECT_TRUE(totals_agree(fewer, eight, sums)) << fewer.size();
  }
  EXPECT_FALSE(totals_agree(eight, {35, 7, 11, 15}, sums));
  // A right first value says nothing of the others, unless it is their total in both.
  EXPECT_FALSE(totals_agree(eight, {36, 0, 0, 0}, sums));
  EXPECT_FALSE(totals_agree({36, 1, 1, 1, 1}, {36, 1, 1, 1, 0}, sums));
  EXPECT_FALSE(totals_agree({3, 1, 2, -1}, {3, 2, 2, -1}, sums));
  EXPECT_FALSE(totals_agree({36, 1}, {36, 2}, sums));
}

TEST(Magnitudes, AreNotMovedByAMaskOrByZeros) {
  Magnitudes magnitudes;
  for (const double value : {1.5, -1.25, 0.0, 0.0, 0.0, -1e9, -1e9, 1e30, HUGE_VAL})
    magnitudes.add(value);
  EXPECT_EQ(magnitudes.usual(), 2);
}

TEST(Advice, ARowThatNothingCheckedIsNeverRecommended) {
  const auto row = [](unsigned threads, double ms, CheckedBy check) {
    return Row{
        .launch = {.block = {threads, 1, 1}}, .checked_by = check, .time = Measurement{ms, 0, 9}};
  };
  SweepReport report{.call = "k",
                     .rows = {row(32, 1, CheckedBy::nothing), row(64, 2, CheckedBy::agreement)}};
  rank(report);
  EXPECT_FALSE(report.rows[0].best);
  EXPECT_EQ(advise(report).at(0), "Use block 64.");
  report.rows.pop_back();
  EXPECT_TRUE(advise(report).at(0).starts_with("Nothing checked"));
}

TEST(Sanitizer, AFindingHasItsSourceLines) {
  EXPECT_EQ(first_finding("========= COMPUTE-SANITIZER\nInvalid input, says the program\n"
                          "========= Invalid __global__ write of size 4 bytes\n"
                          "=========     at k(float *, int)+0x70 in a.cu:3\n"
                          "=========     by thread (8,0,0) in block (4,0,0)\n"),
            "Invalid __global__ write of size 4 bytes at a.cu:3");
  EXPECT_EQ(
      first_finding("========= Error: Race reported between Write access at k()+0x90 in a.cu:5\n"
                    "=========     and Read access at k()+0xf0 in a.cu:8 [96 hazards]\n"),
      "Race reported between Write access at a.cu:5 and Read access at a.cu:8");
  EXPECT_EQ(first_finding("========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors\n"), "");
}

}  // namespace
}  // namespace cudakit::sweep
