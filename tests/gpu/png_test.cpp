#include "gpu/device_array.hpp"
#include "gpu/png_codec.hpp"
#include "support/codec_checks.hpp"

namespace cudakit::test {
namespace {

constexpr std::uint64_t plenty = std::uint64_t{2} << 30;

TEST(Png, SoundStreams) {
  check_sound_streams(*gpu::make_png_codec(device(), plenty), small_inputs() ? 50 : 1000,
                      small_inputs() ? 90 : 400);
}

TEST(Png, DamagedStreams) {
  check_damaged_streams(*gpu::make_png_codec(device(), plenty), small_inputs() ? 50 : 1000,
                        small_inputs() ? 40 : 200);
}

TEST(Png, AnImageInBands) {
  check_bands(*gpu::make_png_codec(device(), 2 << 20));
}

}  // namespace
}  // namespace cudakit::test
