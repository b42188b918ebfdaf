// The search for a program's best block, with the agent's part played on the CPU.
#include <gtest/gtest.h>

#include <cstring>
#include <numeric>

#include "source_folder.hpp"
#include "sweep/rows.hpp"
#include "sweep/subjects/program/other_blocks.hpp"
#include "sweep/subjects/program/recommendation.hpp"

namespace cudakit::sweep {
namespace {

constexpr std::size_t length = 768;
constexpr std::size_t guard = 1024;
using Floats = std::vector<float>;
/// One thread of k(float* out, const float* in).
using Kernel = std::function<void(Floats& out, const Floats& in, std::size_t block,
                                  std::size_t thread, const LaunchShape&)>;

/// What `out` holds.
enum class Start { halves, zeros, as_input };

/// Of <<<3, 256>>>, with 64, 128 and 512 beside it.
struct Play {
  Start start = Start::halves;
  std::vector<BlockShape> blocks{{{64}}, {{128}}, {{512}}};
  std::function<double(const LaunchShape&)> milliseconds = [](const LaunchShape& shape) {
    return static_cast<double>(shape.block[0]);
  };
  std::function<void(std::size_t bytes)> on_read = [](std::size_t) {};
  LaunchSite site{};
};

class PlayedLaunch final : public HeldLaunch {
 public:
  PlayedLaunch(Kernel kernel, const Play& play) : kernel_(std::move(kernel)), play_(play) {
    const Start start = play.start;
    std::iota(found_[1].begin(), found_[1].end(), 1.0F);
    found_[0] = start == Start::as_input
                    ? found_[1]
                    : Floats(length + guard, start == Start::zeros ? 0.0F : 0.5F);
    std::fill(found_[0].begin() + length, found_[0].end(), -1.0F);
  }

  std::vector<agent::Region> survey(const std::vector<std::uint64_t>& /*cuts*/) override {
    return {{1 << 20, 4 * length, 0, 4 * guard}, {2 << 20, 4 * length, 0, 4 * guard}};
  }
  agent::Resources resources(const Launch& /*launch*/) override { return {16, 0, 1024, 2}; }
  void blank(std::size_t region, agent::Blank blank) override { blanks_.at(region) = blank; }

  Fingerprints run(const Launch& launch, unsigned /*in_shared*/) override {
    const LaunchShape& shape = launch.shape;
    now_ = found_;
    for (std::size_t k = 0; k < now_.size(); ++k)
      std::memset(now_[k].data(), static_cast<std::uint8_t>(blanks_[k].pattern),
                  blanks_[k].contents ? 4 * length : 0);
    for (std::size_t i = 0; i < shape.grid[0] * shape.block[0]; ++i)
      kernel_(now_[0], now_[1], i / shape.block[0], i % shape.block[0], shape);
    Fingerprints prints;
    for (const Floats& values : now_) {
      const std::string_view bytes(reinterpret_cast<const char*>(values.data()), 4 * values.size());
      const std::hash<std::string_view> hash;
      prints.push_back({0, hash(bytes.substr(0, 4 * length)), hash(bytes.substr(4 * length))});
    }
    return prints;
  }

  double time(const Launch& launch) override { return play_.milliseconds(launch.shape); }

  void read(std::size_t region, bool as_found, std::uint64_t offset,
            std::span<std::uint8_t> into) override {
    play_.on_read(into.size());
    std::memcpy(into.data(),
                reinterpret_cast<const char*>((as_found ? found_ : now_)[region].data()) + offset,
                into.size());
  }

 private:
  Kernel kernel_;
  const Play& play_;
  std::array<Floats, 2> found_{Floats(), Floats(length + guard)};
  std::array<Floats, 2> now_;
  std::array<agent::Blank, 2> blanks_{};
};

SweepReport search(const Kernel& kernel, const Play& play = {}) {
  const SourceFolder folder{
      {"a.cu", "__global__ void k(float* out, const float* in) { out[0] += in[0]; }"}};
  const SweepRequest request{.blocks = play.blocks};
  const gpu::Properties device{.multiprocessors = 1, .threads_per_multiprocessor = 2048};
  const std::vector<Combination> combinations(1);
  const SearchContext context{request, true, device, folder.sources, combinations};
  const Launch own{{{3, 1, 1}, {256, 1, 1}}, {agent::encode(1UL << 20), agent::encode(2UL << 20)}};
  const KernelProfile profile{.symbol = "",
                              .signature = read_signature("_Z1kPfPKf", folder.sources.all()),
                              .first_shape = own.shape};
  std::list<KernelSearch> searches;
  KernelSearch& search = searches.emplace_back(context, profile);
  for (bool is_disturbed = true; !search.is_done();) {
    try {
      PlayedLaunch launch(kernel, play);
      search.examine(launch, {"", 0, own}, play.site, std::exchange(is_disturbed, false));
    } catch (const Lost&) {
      continue;
    }
  }
  search.finish(1.0);
  SweepReport report{.advice = advise(recommend(searches), searches)};
  for (const Candidate& candidate : search.candidates()) report.rows.push_back(candidate.row);
  std::ranges::sort(report.rows, {}, &Row::block_threads);
  return report;
}

/// Each as its grid and its block.
std::string timed_in(const SweepReport& report) {
  std::string text;
  for (const Row& row : report.rows) {
    if (row.time)
      text += format_extent(row.launch.grid) + "*" + format_extent(row.launch.block) + " ";
  }
  return text;
}

void copy_unchecked(Floats& out, const Floats& in, std::size_t block, std::size_t thread,
                    const LaunchShape& launch) {
  out.at(block * launch.block[0] + thread) = in.at(block * launch.block[0] + thread);
}

TEST(ProgramSearch, ABlockThatOverhangsIsLeftOutAndTheBestIsNamed) {
  const SweepReport report = search(copy_unchecked);
  EXPECT_EQ(timed_in(report), "12*64 6*128 3*256 ");
  EXPECT_EQ(report.rows[3].reason, "it writes past the end of out");
  EXPECT_EQ(report.advice.at(0), "k: a block of 64 is 4.00x as fast as your 256. Its grid is 12.");
}

TEST(ProgramSearch, ANoisyBlockOfItsOwnIsNotKeptOnceItIsBehindAQuietLoser) {
  int turn = 0;
  const auto milliseconds = [&](const LaunchShape& shape) {
    return shape.block[0] == 256 ? 1.0 + turn++ % 3 : shape.block[0] == 128 ? 1.5 : 1;
  };
  EXPECT_EQ(search(copy_unchecked, {.milliseconds = milliseconds}).advice.at(0),
            "k: a block of 64 is 2.00x as fast as your 256. Its grid is 12.");
}

TEST(ProgramSearch, ALargerBlockThatLosesInAFixedGridIsGivenFewerBlocks) {
  const auto stride = [](Floats& out, const Floats& in, auto block, auto thread,
                         const LaunchShape& launch) {
    const std::size_t step = launch.grid[0] * launch.block[0];
    for (std::size_t i = block * launch.block[0] + thread; i < length; i += step) out[i] = in[i];
  };
  Play play{.milliseconds = [](const LaunchShape& shape) {
    return static_cast<double>(1000 * shape.grid[0] + shape.block[0]);
  }};
  play.site.grid_follows_block = false;
  EXPECT_EQ(timed_in(search(stride, play)), "3*64 3*128 3*256 2*512 ");
  play.milliseconds = [](const LaunchShape& shape) {
    return static_cast<double>(1000 * shape.grid[0] - shape.block[0]);
  };
  EXPECT_EQ(timed_in(search(stride, play)), "3*64 3*128 3*256 3*512 ");
}

TEST(Profile, KernelsOfOneNameGetLabelsOfTheirOwn) {
  const SourceFolder folder{{"a.cu", ""}};
  Profile profile;
  for (const char* symbol : {"_Z1kB2v1Pf", "_Z1kB2v2Pf", "_Z1kPi", "_Z1jPi"})
    profile.hear(agent::Message::new_kernel, agent::encode(agent::NewKernel{symbol}),
                 folder.sources);
  std::string labels;
  for (const KernelProfile& kernel : profile.kernels) labels += kernel.label + "; ";
  EXPECT_EQ(labels, "k(float*); k(float*) #2; k(int*); j; ");
}

TEST(ProgramSearch, ABlockForEachRowKeepsItsGrid) {
  const SweepReport report =
      search([](Floats& out, const Floats& in, auto block, auto thread, const LaunchShape& launch) {
        for (std::size_t i = thread; i < 256; i += launch.block[0]) {
          if (block >= 3) throw Lost{"it faulted"};
          out[block * 256 + i] = in[block * 256 + i];
        }
      });
  EXPECT_EQ(timed_in(report), "3*64 3*128 3*256 3*512 ");
}

TEST(ProgramSearch, ABlockForEachRowKeepsItsGridThoughItIgnoresMoreBlocks) {
  const SweepReport report =
      search([](Floats& out, const Floats& in, auto block, auto thread, const LaunchShape& launch) {
        for (std::size_t i = thread; i < 256 && block < 3; i += launch.block[0])
          out[block * 256 + i] = in[block * 256 + i];
      });
  EXPECT_EQ(timed_in(report), "3*64 3*128 3*256 3*512 ");
}

TEST(ProgramSearch, AGridStrideLoopGetsMoreThreadsIfThatIsFaster) {
  const Kernel strides = [](Floats& out, const Floats& in, auto block, auto thread,
                            const LaunchShape& launch) {
    const std::size_t threads = launch.grid[0] * launch.block[0];
    for (std::size_t i = block * launch.block[0] + thread; i < length; i += threads) out[i] = in[i];
  };
  const Play by_threads{.blocks = {{{128}}, {{512}}, {{1024}}},
                        .milliseconds = [](const LaunchShape& shape) {
                          return 1e4 / static_cast<double>(shape.grid[0] * shape.block[0]);
                        }};
  const SweepReport report = search(strides, by_threads);
  EXPECT_EQ(timed_in(report), "6*128 3*256 3*512 3*1024 ");
  EXPECT_EQ(report.advice.at(0), "k: a block of 1024 is 4.00x as fast as your 256.");
  EXPECT_EQ(timed_in(search(strides)), "12*64 6*128 3*256 2*512 ");

  // Any other kernel is never given more threads than its last block needs.
  const Kernel rounds_up = [](Floats& out, const Floats& in, auto block, auto thread,
                              const LaunchShape& launch) {
    const std::size_t i = block * launch.block[0] + thread;
    ASSERT_LT(i, 1024);
    if (i < length) out[i] = in[i];
  };
  EXPECT_EQ(timed_in(search(rounds_up, by_threads)), "6*128 3*256 2*512 1*1024 ");
}

TEST(ProgramSearch, BlocksBeyondOneThatFaultsCostNoRunOfTheProgram) {
  std::size_t bytes_read = 0;
  const auto needing = [&](std::size_t most) {
    bytes_read = 0;
    return search(
        [&](Floats& out, const Floats& in, auto block, auto thread, const LaunchShape& launch) {
          if (launch.block[0] > most) throw Lost{"it faulted"};
          if (const std::size_t i = block * launch.block[0] + thread; i < length) out[i] = in[i];
        },
        {.blocks = {}, .on_read = [&](std::size_t bytes) { bytes_read += bytes; }});
  };
  const SweepReport report = needing(256);
  EXPECT_EQ(timed_in(report), "24*32 12*64 6*128 3*256 ");
  EXPECT_EQ(report.rows.back().reason, "it was not tried, since 512 faults");
  // The program's own result is not read again after the fault.
  const std::size_t with_a_fault = bytes_read;
  needing(1024);
  EXPECT_LE(with_a_fault, bytes_read);
}

TEST(GridSearch, RulesThatGaveTheSameGridBothStayPossible) {
  const gpu::Properties device{};
  const LaunchShape own{{10, 1, 1}, {32, 8, 1}};
  const auto grids_after = [&](const Guess& right) {
    GridSearch search(device);
    search.learn(own, right, {}, {[](const LaunchShape&) { return false; }, nullptr});
    std::string text;
    for (const Guess& guess : search.guesses(own, {32, 2, 1}, {}))
      text += format_extent(guess.shape.grid) + " ";
    return text;
  };
  EXPECT_EQ(grids_after({GridRule::same_threads, {{20, 1, 1}, {16, 8, 1}}}), "10x4 40 ");
  EXPECT_EQ(grids_after({GridRule::same_threads_in_all, {{20, 1, 1}, {32, 4, 1}}}), "40 ");
}

TEST(OtherBlocks, TheLikeliestComeFirstAndAnUnusualSideIsKept) {
  const auto listed = [](const Sides& own) {
    std::string text;
    for (const Sides& block : blocks_to_try(own)) text += format_extent(block) + " ";
    return text;
  };
  EXPECT_EQ(listed({256, 1, 1}), "128 64 32 512 1024 ");
  EXPECT_TRUE(listed({16, 16, 1}).starts_with("8x8 32x32 8x16 16x8 "));
  EXPECT_TRUE(listed({128, 3, 1}).starts_with("64x3 32x3 128x4 256x3 "));
  EXPECT_TRUE(lies_beyond({8, 32, 1}, {16, 8, 1}, {32, 8, 1}));
  EXPECT_FALSE(lies_beyond({32, 4, 1}, {16, 8, 1}, {32, 8, 1}));
}

TEST(ProgramSearch, PartialSumsAreHeldToTheirTotal) {
  const auto sums_of = [](std::size_t most) {
    return
        [most](Floats& out, const Floats& in, auto block, auto thread, const LaunchShape& launch) {
          const std::size_t i = block * launch.block[0] + thread;
          out[block] = (thread == 0 ? 0 : out[block]) + (i < length && thread < most ? in[i] : 0);
        };
  };
  EXPECT_EQ(timed_in(search(sums_of(512))), "12*64 6*128 3*256 2*512 ");
  EXPECT_EQ(timed_in(search(sums_of(256))), "12*64 6*128 3*256 ");
  EXPECT_TRUE(
      search(sums_of(512)).advice.at(0).ends_with("reads out takes 12 values in place of 3."));
}

TEST(ProgramSearch, WorkThatIsLeftOutShowsThoughTheValuesHardlyChange) {
  const auto fixed = [](const std::function<float(float out, float in)>& value) {
    return [value](Floats& out, const Floats& in, auto block, auto thread, const LaunchShape&) {
      if (block < 3 && thread < 256)
        out[block * 256 + thread] = value(out[block * 256 + thread], in[block * 256 + thread]);
    };
  };
  EXPECT_EQ(timed_in(search(fixed([](float, float in) { return in; }), {Start::as_input})),
            "3*256 3*512 ");
  const SweepReport zeros = search(fixed([](float, float) { return 0.0F; }), {Start::zeros});
  EXPECT_EQ(timed_in(zeros), "3*256 3*512 ");
  EXPECT_TRUE(zeros.rows.back().warnings.at(0).starts_with("it writes only zeros"));
  EXPECT_EQ(timed_in(search(fixed([](float out, float) { return out * 1.0001F; }))),
            "3*256 3*512 ");
}

TEST(ProgramSearch, AKernelThatNeedsItsOwnBlockIsSaidTo) {
  const SweepReport report =
      search([](Floats& out, const Floats&, auto, auto, const LaunchShape& launch) {
        out[9] = static_cast<float>(launch.block[0]);
      });
  EXPECT_EQ(timed_in(report), "3*256 ");
  EXPECT_EQ(report.advice.at(0), "k: of the blocks tried, it is right only with your own 256.");
}

TEST(ProgramSearch, TheProgramIsBlamedOnlyForAFaultOfItsOwn) {
  const auto faulting = [](const std::function<bool(int launch)>& faults) {
    int launches = 0;
    return search(
        [&](Floats& out, const Floats& in, auto block, auto thread, const LaunchShape& how) {
          if (block + thread == 0 && faults(++launches)) throw Lost{"it faulted"};
          copy_unchecked(out, in, block, thread, how);
        });
  };
  EXPECT_EQ(faulting([](int) { return true; }).rows.at(0).status, RowStatus::wrong);
  // Only in the process that other kernels were swept in.
  EXPECT_EQ(timed_in(faulting([](int launch) { return launch == 1; })), "12*64 6*128 3*256 ");
  const Row again = faulting([](int launch) { return launch > 1; }).rows.at(0);
  EXPECT_EQ(again.status, RowStatus::invalid);
  EXPECT_TRUE(again.reason.starts_with("it cannot be launched twice"));
}

TEST(ProgramSearch, WithNoSteadyResultNothingIsChecked) {
  float runs = 0;
  for (const Kernel& kernel :
       {Kernel([](auto&&...) {}), Kernel([&](Floats& out, auto&&...) { out[9] = ++runs; })}) {
    const SweepReport report = search(kernel);
    ASSERT_EQ(timed_in(report), "3*256 ");
    EXPECT_EQ(report.rows[0].checked_by, CheckedBy::nothing);
    EXPECT_EQ(report.rows[0].warnings.size(), 1);
  }
}

}  // namespace
}  // namespace cudakit::sweep
