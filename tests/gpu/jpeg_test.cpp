#include "gpu/device_array.hpp"
#include "support/jpeg_checks.hpp"

namespace cudakit::test {
namespace {

class Jpeg : public testing::Test {
 protected:
  std::unique_ptr<gpu::CodecDevice> codec =
      gpu::make_codec_device(device(), std::uint64_t{4} << 30);
  unsigned count = small_inputs() ? 50 : 1000;
};

TEST_F(Jpeg, SoundFiles) {
  check_sound_jpegs(*codec, count, small_inputs() ? 90 : 500);
}

TEST_F(Jpeg, OptimalTables) {
  check_optimal_jpegs(*codec, count, small_inputs() ? 40 : 200);
}

TEST_F(Jpeg, DamagedFiles) {
  check_damaged_jpegs(*codec, count, small_inputs() ? 40 : 200);
}

TEST_F(Jpeg, ProgressiveFiles) {
  check_progressive_jpegs(*codec, count, small_inputs() ? 60 : 300);
}

TEST_F(Jpeg, DamagedProgressiveFiles) {
  check_damaged_progressive_jpegs(*codec, count, small_inputs() ? 40 : 200);
}

TEST_F(Jpeg, StrayBytes) {
  check_stray_bytes(*codec);
}

TEST_F(Jpeg, DecodingToArrays) {
  check_decoding(*codec, small_inputs() ? 20 : 300, small_inputs() ? 40 : 200);
}

TEST_F(Jpeg, Conversions) {
  check_conversions(*codec, small_inputs() ? 30 : 300, small_inputs() ? 40 : 200);
}

TEST_F(Jpeg, ALargeFile) {
  check_large_jpeg(*codec);
}

TEST_F(Jpeg, MeasuredFiles) {
  check_measured_jpegs(*codec, count, small_inputs() ? 60 : 400);
}

}  // namespace
}  // namespace cudakit::test
