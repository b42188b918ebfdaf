#include "gpu/device_array.hpp"
#include "support/codec_checks.hpp"

namespace cudakit::test {
namespace {

constexpr std::uint64_t plenty = std::uint64_t{2} << 30;

TEST(Png, SoundStreams) {
  check_sound_streams(*gpu::make_codec_device(device(), plenty), small_inputs() ? 50 : 1000,
                      small_inputs() ? 90 : 400);
}

TEST(Png, DamagedStreams) {
  check_damaged_streams(*gpu::make_codec_device(device(), plenty), small_inputs() ? 50 : 1000,
                        small_inputs() ? 40 : 200);
}

TEST(Png, EachImageOfAWaveHasItsOwnTone) {
  check_own_tones(*gpu::make_codec_device(device(), plenty));
}

TEST(Png, MeasuredFiles) {
  check_measured_pngs(*gpu::make_codec_device(device(), plenty), small_inputs() ? 30 : 300,
                      small_inputs() ? 90 : 400);
}

TEST(Png, AnImageInBands) {
  check_bands(*gpu::make_codec_device(device(), 2 << 20));
}

}  // namespace
}  // namespace cudakit::test
