#include "support/jpeg_samples.hpp"

#include <algorithm>
#include <random>

#include "image/formats/jpeg/encoder.hpp"
#include "image/formats/jpeg/segments.hpp"

namespace cudakit::test {
namespace {

using Random = std::mt19937_64;

unsigned below(Random& random, std::size_t end) {
  return static_cast<unsigned>(random() % end);
}

/// Slopes, with grain; or, in patches, flat colours at their extremes.
Pixels paint(ImageShape shape, unsigned grain, unsigned patch, Random& random) {
  Pixels pixels = Pixels::allocate(shape, 8);
  for (std::size_t i = 0; i < pixels.samples.size(); ++i) {
    const std::size_t channel = i % shape.channels;
    const std::size_t x = i / shape.channels % shape.width;
    const std::size_t y = i / shape.channels / shape.width;
    const std::size_t value =
        patch > 0 ? ((x / patch * 5 + y / patch * 3) >> channel & 1) * 255
                  : x * (channel + 1) / 2 + y / (channel + 1) + below(random, grain);
    pixels.set_sample(i, static_cast<unsigned>(value % 256));
  }
  return pixels;
}

void choose_sampling(jpeg_compress_struct& state, Random& random) {
  // Luma's blocks across and down, then chroma's. The last three are as video encoders write them.
  constexpr std::array<std::array<int, 4>, 9> samplings{{{1, 1, 1, 1},
                                                         {2, 1, 1, 1},
                                                         {1, 2, 1, 1},
                                                         {2, 2, 1, 1},
                                                         {2, 2, 1, 1},
                                                         {2, 1, 1, 1},
                                                         {2, 2, 1, 2},
                                                         {2, 2, 2, 1},
                                                         {1, 2, 1, 2}}};
  const auto& sampling = samplings[below(random, samplings.size())];
  for (int k = 0; k < state.num_components; ++k) {
    state.comp_info[k].h_samp_factor = sampling[k == 0 ? 0 : 2];
    state.comp_info[k].v_samp_factor = sampling[k == 0 ? 1 : 3];
  }
}

void choose_tables(jpeg_compress_struct& state, Random& random) {
  jpeg_set_quality(&state, static_cast<int>(1 + below(random, 100)),
                   below(random, 2) == 0 ? TRUE : FALSE);
  if (below(random, 5) == 0) {
    for (UINT16& step : state.quant_tbl_ptrs[0]->quantval)
      step = static_cast<UINT16>(1 + below(random, 40));
  }
  const unsigned kind = below(random, 5);
  state.optimize_coding = kind < 2 ? TRUE : FALSE;
  if (kind == 2) {  // The common symbols get long codes.
    constexpr std::size_t standard_symbols = 162;
    std::shuffle(state.ac_huff_tbl_ptrs[0]->huffval,
                 state.ac_huff_tbl_ptrs[0]->huffval + standard_symbols, random);
  }
  for (int k = 0; k < state.num_components && below(random, 4) == 0; ++k) {
    state.comp_info[k].dc_tbl_no = state.comp_info[k].ac_tbl_no =
        static_cast<int>(below(random, 2));
  }
}

/// Any script that gives every bit: bands of any width, refined in any order.
std::vector<jpeg_scan_info> choose_script(int components, Random& random) {
  std::vector<jpeg_scan_info> script;
  std::vector<jpeg_scan_info> waiting;
  const auto low_bit = [&] { return static_cast<int>(below(random, 4)); };
  for (int first = 0; first < components;) {
    const int count = 1 + static_cast<int>(below(random, components - first));
    script.push_back({count, {first, first + 1, first + 2}, 0, 0, 0, low_bit()});
    if (script.back().Al > 0) {
      waiting.push_back(script.back());
      waiting.back().Ah = waiting.back().Al--;
    }
    first += count;
  }
  for (int c = 0; c < components; ++c) {
    for (int first = 1, bands = 1; first < DCTSIZE2; ++bands) {
      const int last = bands == 3 ? 63 : std::min(63, first + static_cast<int>(below(random, 80)));
      waiting.push_back({1, {c}, first, last, 0, low_bit()});
      first = last + 1;
    }
  }
  while (!waiting.empty()) {
    const auto next = waiting.begin() + below(random, waiting.size());
    script.push_back(*next);
    next->Ah = next->Al--;
    if (next->Ah == 0) waiting.erase(next);
  }
  return script;
}

std::vector<std::uint8_t> finish(jpeg::Encoder& encoder, const Pixels& pixels) {
  encoder.start(0);
  encoder.write(pixels, 0, pixels.shape.height);
  const Buffer file = encoder.finish();
  return {file.span().begin(), file.span().end()};
}

}  // namespace

std::vector<std::uint8_t> random_jpeg(std::uint64_t seed, unsigned longest_side, bool progressive) {
  Random random(seed);
  const auto side = [&] { return 1 + below(random, below(random, 4) == 0 ? 18 : longest_side); };
  const ImageShape shape{side(), side(), seed % 6 == 0 ? 1U : 3U};
  const unsigned grain = 1U << below(random, 9);
  const Pixels pixels =
      paint(shape, grain, below(random, 4) == 0 ? 1 + below(random, 60) : 0, random);
  jpeg::Encoder encoder(shape, nullptr, {});
  choose_sampling(encoder.state, random);
  choose_tables(encoder.state, random);
  if (below(random, 3) == 0)
    encoder.state.restart_interval = 1 + below(random, 1U << below(random, 8));
  const std::vector<jpeg_scan_info> script = choose_script(encoder.state.num_components, random);
  if (progressive && seed % 4 == 0) {
    jpeg_simple_progression(&encoder.state);
  } else if (progressive) {
    encoder.state.scan_info = script.data();
    encoder.state.num_scans = static_cast<int>(script.size());
  }
  return finish(encoder, pixels);
}

std::vector<std::uint8_t> plain_jpeg(unsigned width, unsigned height, bool progressive,
                                     unsigned patch) {
  Random random(1);
  const Pixels pixels = paint({width, height, 3}, 12, patch, random);
  jpeg::Encoder encoder(pixels.shape, nullptr, {.quality = 90});
  encoder.state.comp_info[0].h_samp_factor = encoder.state.comp_info[0].v_samp_factor = 2;
  encoder.state.restart_interval = 0;
  if (progressive) jpeg_simple_progression(&encoder.state);
  return finish(encoder, pixels);
}

void damage_jpeg(std::vector<std::uint8_t>& file, std::uint64_t seed) {
  Random random(seed);
  const std::size_t first = seed % 4 == 0 ? 2 : jpeg::Structure(file).first_scan_at;
  const auto at =
      file.begin() + static_cast<std::ptrdiff_t>(first + below(random, file.size() - 2 - first));
  switch (below(random, 6)) {
    case 0: file.erase(at, file.end() - (seed % 3 == 0 ? 0 : 2)); break;
    case 1: file.erase(at); break;
    case 2: file.insert(at, {0xff, static_cast<std::uint8_t>(0xd0 + below(random, 10))}); break;
    case 3: *at = static_cast<std::uint8_t>(random()); break;
    default: *at ^= static_cast<std::uint8_t>(1U << below(random, 8));
  }
}

}  // namespace cudakit::test
