// The GPU's PNG codec and its pipeline, with no GPU.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/files/input_file.hpp"
#include "codec/deflate/inflater.hpp"
#include "codec/deflate/piece.hpp"
#include "codec/huffman/code_builder.hpp"
#include "cpu/cpu_backend.hpp"
#include "cudakit/error.hpp"
#include "image/batch/gpu_pipeline.hpp"
#include "image/formats/png/frames.hpp"
#include "support/codec_checks.hpp"
#include "support/png_samples.hpp"
#include "support/serial_codec.hpp"

namespace cudakit::test {
namespace {

namespace fs = std::filesystem;

TEST(SerialPng, SoundStreams) {
  SerialCodec codec(1 << 30);
  check_sound_streams(codec, 200, 320);
}

TEST(SerialPng, DamagedStreams) {
  SerialCodec codec(1 << 30);
  check_damaged_streams(codec, 1000, 80);
}

TEST(SerialPng, EachImageOfAWaveHasItsOwnTone) {
  SerialCodec codec(1 << 30);
  check_own_tones(codec);
}

TEST(SerialPng, MeasuredFiles) {
  SerialCodec codec(1 << 30);
  check_measured_pngs(codec, 60, 200);
}

TEST(SerialPng, AnImageInBands) {
  SerialCodec codec(2 << 20);
  check_bands(codec);
}

TEST(SerialPng, AStreamThatWouldBeSlowIsDeclined) {
  PngSample sample = sample_of_empty_blocks();
  const auto size = static_cast<unsigned>(sample.stream.size());
  sample.stream.resize(size + ByteStream::padding);
  ByteVector out(sample.layout.filtered_size() + ByteStream::padding);
  std::vector<deflate::Inflater::Listed> list(deflate::Inflater::most_listed(size, out.size()));
  EXPECT_FALSE(std::make_unique<deflate::Inflater>()->run(
      SerialTeam<deflate::Inflater::threads>(),
      {reinterpret_cast<const std::uint32_t*>(sample.stream.data()), size}, out.data(),
      static_cast<unsigned>(sample.layout.filtered_size()), list.data()));
}

TEST(HuffmanCode, StaysCompleteWhenItsLengthIsLimited) {
  std::array<unsigned, 19> fibonacci{1, 1};
  for (std::size_t k = 2; k < fibonacci.size(); ++k)
    fibonacci[k] = fibonacci[k - 1] + fibonacci[k - 2];
  huffman::CodeBuilder<19, 7> code{};
  code.build(SerialTeam<19>(), fibonacci.data());
  unsigned space = 0;
  for (unsigned symbol = 0; symbol < 19; ++symbol) {
    ASSERT_LE(code.length(symbol), symbol == 0 ? 7 : code.length(symbol - 1));
    space += 128 >> code.length(symbol);
  }
  EXPECT_EQ(space, 128);
}

class Pipeline : public testing::Test {
 protected:
  static constexpr unsigned files = 40;
  static constexpr unsigned damaged = 7;

  void SetUp() override {
    fs::create_directories(root / "in");
    for (unsigned seed = 0; seed < files; ++seed) {
      PngSample sample = random_sample(seed, 150);
      if (seed == 3) sample = sample_of_empty_blocks();  // Declined as slow, and tried again.
      if (seed == damaged) sample.stream.back() ^= 1;
      std::ofstream(root / "in" / fmt::format("{:02}.png", seed)) << text_of(sample.file());
    }
  }
  void TearDown() override { fs::remove_all(root); }

  /// Runs the batch with --verify. Returns how many files the GPU left to the cores.
  std::size_t run(gpu::CodecDevice* codec, std::uint64_t memory, bool expect_failure = false) {
    const ImageFiles request{.inputs = {root / "in"}, .out_dir = root / "out"};
    const Options options{.verify = true, .memory = memory};
    Brightener brightener(Adjustment{.factor = 1.3}, true);
    ThreadPool threads(4);
    std::size_t left = files;
    Log log([&](LogLevel /*level*/, std::string_view line) {
      if (line.starts_with("gpu ") && !line.ends_with("decoded on the CPU")) --left;
    });
    Report report;
    batch::Batch batch({request, options, brightener, threads, log, report},
                       batch::make_plan(request, threads));
    const gpu::FutureDevice starting = std::async(std::launch::async, [&] {
      std::this_thread::sleep_for(start_up);
      return codec;
    });
    cpu::CpuBackend cpu(threads);
    if (expect_failure) {
      EXPECT_THROW(batch::run_gpu_pipeline(batch, cpu, starting), Error);
      batch.run({cpu});
    } else {
      batch::run_gpu_pipeline(batch, cpu, starting);
    }
    batch.finish();
    EXPECT_EQ(report.verified, true);
    EXPECT_EQ(std::ranges::count(report.files, FileStatus::ok, &FileReport::status), files - 1);
    EXPECT_NE(report.files[damaged].message.find("Adler-32"), std::string::npos);
    return left;
  }

  std::chrono::milliseconds start_up{5};  ///< The cores inflate some files while they wait.
  fs::path root = fs::path(testing::TempDir()) / fmt::format("cudakit-test-{}", getpid());
};

TEST_F(Pipeline, LeavesOnlyTheDamagedFileToTheCpu) {
  SerialCodec codec(1 << 30);
  EXPECT_EQ(run(&codec, 1 << 30), 1);
}

TEST_F(Pipeline, KeepsToSmallBudgetsAndLeavesWhatCannotFit) {
  SerialCodec codec(2 * (sizeof(deflate::Cells) + 250'000));  // For a lane, and the shared one.
  const std::size_t left = run(&codec, 100'000);
  EXPECT_GT(left, 1);
  EXPECT_LT(left, files / 2);
}

TEST_F(Pipeline, TheCpuFinishesWhenTheGpuFails) {
  SerialCodec codec(1 << 30);
  codec.waves_before_failing = 4;  // Three could be for the two files that are declined.
  const std::size_t left = run(&codec, 50'000, true);
  EXPECT_GT(left, 1);
  EXPECT_LT(left, files);
}

TEST_F(Pipeline, TheCpuDoesItAllWhenThereIsNoGpu) {
  EXPECT_EQ(run(nullptr, 1 << 30), files);
}

TEST_F(Pipeline, TheCpuGoesOnFromItsHeadStartsToTheSameFiles) {
  const auto outputs = [&] {
    std::map<fs::path, std::string> contents;
    for (const fs::path& path : fs::directory_iterator(root / "out"))
      contents[path] = text_of(InputFile(path).read_rest().span());
    fs::remove_all(root / "out");
    return contents;
  };
  start_up = {};
  run(nullptr, 1 << 30);
  const auto without_head_starts = outputs();
  start_up = std::chrono::milliseconds(300);
  run(nullptr, 1 << 30);
  EXPECT_EQ(outputs(), without_head_starts);
}

TEST(HeadStart, SparesTheCoreTheInflating) {
  const PngSample sample = random_sample(1, 150);
  const ByteVector bytes = sample.file();
  const auto file = png_format.parse(bytes);
  Brightener brightener(Adjustment{}, false);
  ThreadPool threads(1);
  cpu::CpuBackend cpu(threads);
  Log log(nullptr);
  Report report;
  const std::string name;
  const ImageEncoding encoding;
  ImageJob job{name, encoding, brightener, cpu, threads, log, report};
  const Pixels expected = file->decode(job).pixels;

  const DeviceImage image = file->offer(job, std::nullopt);
  ASSERT_TRUE(image.decoder && image.decoder->take_head_start(report));
  Buffer head_start = image.decoder->give_up_head_start();
  job.head_start = &head_start;
  const Pixels found = png::decode_frame({sample.layout}, job);  // That frame has no stream.
  EXPECT_EQ(text_of(found.samples.span()), text_of(expected.samples.span()));
}

}  // namespace
}  // namespace cudakit::test
