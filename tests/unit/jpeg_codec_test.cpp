// The GPU's JPEG codec, with no GPU.
#include <gtest/gtest.h>

#include "support/jpeg_checks.hpp"
#include "support/serial_codec.hpp"

namespace cudakit::test {
namespace {

class SerialJpeg : public testing::Test {
 protected:
  SerialCodec device{1 << 30};
};

TEST_F(SerialJpeg, SoundFiles) {
  check_sound_jpegs(device, 400, 150);
}

TEST_F(SerialJpeg, OptimalTables) {
  check_optimal_jpegs(device, 100, 150);
}

TEST_F(SerialJpeg, DamagedFiles) {
  check_damaged_jpegs(device, 1000, 60);
}

TEST_F(SerialJpeg, ProgressiveFiles) {
  check_progressive_jpegs(device, 300, 150);
}

TEST_F(SerialJpeg, DamagedProgressiveFiles) {
  check_damaged_progressive_jpegs(device, 1000, 60);
}

TEST_F(SerialJpeg, StrayBytes) {
  check_stray_bytes(device);
}

TEST_F(SerialJpeg, Conversions) {
  check_conversions(device, 60, 100);
}

TEST_F(SerialJpeg, MeasuredFiles) {
  check_measured_jpegs(device, 150, 150);
}

TEST_F(SerialJpeg, DecodingToArrays) {
  check_decoding(device, 60, 100);
}

TEST_F(SerialJpeg, ALargeFile) {
  check_large_jpeg(device);
}

}  // namespace
}  // namespace cudakit::test
