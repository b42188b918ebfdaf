#include "gpu/winners.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "base/files/child_process.hpp"
#include "base/files/temporaries.hpp"
#include "cudakit/error.hpp"

namespace cudakit::gpu {
namespace {

std::string key_of(std::uint64_t n, std::string_view gpu = "NVIDIA H200") {
  return winner_key(gpu, ladder(Family::elementwise).back(), problem_of(ElementwiseJob{.n = n}));
}

class SavedWinners : public testing::Test {
 protected:
  TemporaryFolder folder;
  std::string path = folder.path() + "/winners.tsv";
};

TEST_F(SavedWinners, AVersion1FileOpensWhole) {
  const WinnersFile file = load_winners(CUDAKIT_FIXTURES "/v1.winners.tsv");
  EXPECT_EQ(file.fault, "");
  EXPECT_EQ(file.winners.size(), 3);
  EXPECT_EQ(file.winners.at(key_of(1 << 28)).x, 512);
  EXPECT_EQ(file.winners.at("NVIDIA H200\tbrighten-image\tpixel\tu8\tlarge").y, 8);
  EXPECT_FALSE(file.winners.contains(key_of(1000)));
  EXPECT_FALSE(file.winners.contains(key_of(1 << 28, "Another GPU")));
}

TEST(Winners, AReductionTakesItsOwnOrElseTheSums) {
  const Rung& exact = ladder(Family::reduce).back();
  const Problem argmin = problem_of(ReduceJob{.n = 9, .keeps = keeping<Places>});
  const auto block_for = [&](const Winners& winners, const Problem& problem) {
    return find_winner(winners, "G", exact, problem).value_or(Block{1}).x;
  };
  Winners winners{{"G\treduce\texact\tf32\tsmall", Block{64}}};
  EXPECT_EQ(block_for(winners, argmin), 64);
  winners[winner_key("G", exact, argmin)] = Block{128};
  EXPECT_EQ(block_for(winners, argmin), 128);
  EXPECT_EQ(block_for(winners, problem_of(ReduceJob{.n = 9})), 64);
}

TEST_F(SavedWinners, ProcessesThatSaveAtOnceLoseNothing) {
  std::vector<std::unique_ptr<ChildProcess>> children;
  for (const char* gpu : {"a", "b", "c", "d"}) {
    children.push_back(std::make_unique<ChildProcess>([&](int) {
      for (int k = 0; k < 25; ++k)
        save_winners(path, {{key_of(1, gpu + std::to_string(k)), Block{64}}});
    }));
  }
  for (const auto& child : children) EXPECT_EQ(child->wait(), 0);
  EXPECT_EQ(load_winners(path).winners.size(), 100);
}

TEST_F(SavedWinners, DamageIsReportedAndTheRestIsKept) {
  EXPECT_EQ(load_winners(path).fault, "");
  save_winners(path, {{key_of(1), Block{64}}});
  std::ofstream(path, std::ios::app) << key_of(1 << 28) << "\t2048\t1\n"
                                     << key_of(1 << 20) << "\t32\t1";
  EXPECT_EQ(load_winners(path).fault, "line 3 is damaged");
  EXPECT_EQ(load_winners(path).winners.size(), 1);
  EXPECT_NE(save_winners(path, {{key_of(1, "other"), Block{128}}}), "");
  EXPECT_EQ(load_winners(path).winners.size(), 2);
  EXPECT_EQ(load_winners(path + ".damaged").fault, "line 3 is damaged");
  EXPECT_NE(load_winners(folder.path()).fault, "");
}

TEST_F(SavedWinners, ALaterVersionIsLeftAlone) {
  std::ofstream(path) << "cudakit winners 2\nanything\n";
  EXPECT_THROW(save_winners(path, {{key_of(1), Block{64}}}), Error);
  EXPECT_TRUE(load_winners(path).is_newer);
}

}  // namespace
}  // namespace cudakit::gpu
