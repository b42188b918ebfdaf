// The GPU's JPEG stages, on one CPU thread: what they do not decline is what libjpeg-turbo gives.
#include <cstdlib>

#include "image/format.hpp"
#include "support/both_routes.hpp"
#include "support/serial_codec.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cudakit;
  if (!jpeg_format.recognises({data, size})) return 0;
  static ThreadPool pool(1);
  test::SerialCodec device(1 << 28);
  const std::vector<std::uint8_t> file(data, data + size);
  const ToneRule tone = size % 2 == 0 ? ToneRule(Adjustment{.factor = 1.2}) : Aim{160};
  const auto [cpu, on_device] =
      test::take_both_routes(device, {&file, 1}, {&tone, 1}, {.max_pixels = 1 << 14}, pool)[0];
  if (!on_device.is_declined && !test::has_the_same_pixels(on_device, cpu)) std::abort();
  return 0;
}
