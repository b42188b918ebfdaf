#include "support/png_samples.hpp"

#include <zlib.h>

#include <algorithm>
#include <random>

#include "codec/png/filter.hpp"
#include "image/formats/png/document.hpp"

namespace cudakit::test {
namespace {

using Random = std::mt19937_64;

unsigned below(Random& random, std::size_t limit) {
  return static_cast<unsigned>(random() % limit);
}

struct ZlibSettings {
  int level = 6;
  int strategy = Z_DEFAULT_STRATEGY;
  int window_bits = 15;
  int memory_level = 8;
  std::size_t flush_every = SIZE_MAX;
};

ByteVector zlib_compress(ByteVector data, const ZlibSettings& settings) {
  z_stream state{};
  deflateInit2(&state, settings.level, Z_DEFLATED, settings.window_bits, settings.memory_level,
               settings.strategy);
  ByteVector stream(2 * data.size() + 1024);
  state.next_in = data.data();
  state.next_out = stream.data();
  state.avail_out = static_cast<uInt>(stream.size());
  for (std::size_t left = data.size(); left > 0;) {
    state.avail_in = static_cast<uInt>(std::min(left, settings.flush_every));
    left -= state.avail_in;
    deflate(&state, left > 0 ? Z_SYNC_FLUSH : Z_FINISH);
  }
  stream.resize(state.total_out);
  deflateEnd(&state);
  return stream;
}

ByteVector random_rows(Random& random, std::size_t row_bytes, std::size_t height,
                       std::size_t pixel_bytes) {
  enum Content { noise, flat, photo, drawing, skewed };
  const auto content = static_cast<Content>(below(random, 5));
  const std::size_t period = pixel_bytes * (1 + below(random, 40));
  ByteVector rows(row_bytes * height);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::uint64_t value = random();
    if (content == flat && i >= pixel_bytes) value = rows[i - pixel_bytes];
    if (content == photo && i >= pixel_bytes)
      value = (rows[i - pixel_bytes] + rows[i - std::min(i, row_bytes)]) / 2U + value % 7 - 3;
    if (content == drawing && i >= period && value % 97 != 0) value = rows[i - period];
    // Each value half as common as the last, which asks for longer codes than the format has.
    if (content == skewed) value = lowest_bit(value | 1ULL << 63) * 11ULL;
    rows[i] = static_cast<std::uint8_t>(value);
  }
  return rows;
}

ByteVector filter_at_random(Random& random, const ByteVector& rows, std::size_t row_bytes,
                            std::size_t step) {
  const unsigned usual = below(random, 2 * filter_count);
  ByteVector filtered;
  for (std::size_t start = 0; start < rows.size(); start += row_bytes) {
    const auto filter =
        static_cast<Filter>(usual < filter_count ? usual : below(random, filter_count));
    filtered.push_back(static_cast<std::uint8_t>(filter));
    for (std::size_t i = start; i < start + row_bytes; ++i) {
      const bool has_left = i >= start + step;
      const Neighbours near{has_left ? rows[i - step] : 0, start > 0 ? rows[i - row_bytes] : 0,
                            has_left && start > 0 ? rows[i - row_bytes - step] : 0};
      filtered.push_back(static_cast<std::uint8_t>(rows[i] - predict(filter, near)));
    }
  }
  return filtered;
}

}  // namespace

ByteVector PngSample::file() const {
  Rope parts;
  for (std::size_t at = 0; at < stream.size(); at += 1000) {
    parts.refer(Bytes(stream).subspan(at, std::min<std::size_t>(1000, stream.size() - at)));
  }
  Buffer storage;
  const Bytes bytes = png::write_document(layout, {}, std::move(parts)).flatten(storage);
  return {bytes.begin(), bytes.end()};
}

PngSample random_sample(std::uint64_t seed, unsigned longest_side) {
  Random random(seed);
  const auto side = [&] {
    return seed == 0 ? 1 : 1 + below(random, below(random, 4) == 0 ? 4 : longest_side);
  };
  const png::Layout layout{{side(), side(), 1 + below(random, 4)},
                           below(random, 3) == 0 ? 16U : 8U};
  const std::size_t row_bytes = layout.pixel_bytes() * layout.shape.width;
  const ByteVector rows = random_rows(random, row_bytes, layout.shape.height, layout.pixel_bytes());
  const ZlibSettings settings{static_cast<int>(seed % 10), static_cast<int>(seed / 10 % 5),
                              static_cast<int>(9 + below(random, 7)),
                              static_cast<int>(4 + below(random, 6)),
                              below(random, 8) == 0 ? 1000 + below(random, 5000) : SIZE_MAX};
  return {layout, rows,
          zlib_compress(filter_at_random(random, rows, row_bytes, layout.pixel_bytes()), settings)};
}

PngSample sample_with_decoy_headers() {
  Random random(1);
  ByteVector text(200'000);
  for (std::uint8_t& letter : text) letter = static_cast<std::uint8_t>('a' + below(random, 20));
  const ByteVector decoy = zlib_compress(text, {.memory_level = 3});
  ByteVector filtered(decoy.size() + 1);
  std::ranges::copy(decoy, filtered.begin() + 1);
  return {{{static_cast<std::uint32_t>(decoy.size()), 1, 1}},
          decoy,
          zlib_compress(filtered, {.level = 0})};
}

PngSample sample_of_empty_blocks() {
  PngSample sample = random_sample(3, 50);
  ByteVector empty;
  for (int block = 0; block < 20'000; ++block) empty.insert(empty.end(), {0, 0, 0, 0xff, 0xff});
  sample.stream.insert(sample.stream.begin() + 2, empty.begin(), empty.end());
  return sample;
}

std::vector<PngSample> samples_of_long_runs() {
  const png::Layout layout{{700, 200, 3}};
  const std::size_t row_bytes = layout.pixel_bytes() * layout.shape.width;
  Random random(2);
  ByteVector rows(layout.packed_size());
  for (int speck = 0; speck < 20; ++speck) rows[below(random, rows.size())] = 200;
  ByteVector filtered;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i % row_bytes == 0) filtered.push_back(0);
    filtered.push_back(rows[i]);
  }
  std::vector<PngSample> samples;
  for (const int strategy : {Z_DEFAULT_STRATEGY, Z_HUFFMAN_ONLY, Z_RLE, Z_FIXED})
    samples.push_back(
        {layout, rows, zlib_compress(filtered, {.strategy = strategy, .memory_level = 9})});
  return samples;
}

void damage(ByteVector& stream, std::uint64_t seed) {
  Random random(seed);
  if (seed % 8 == 0) stream.resize(below(random, stream.size()));
  for (unsigned times = 1 + below(random, 2); seed % 8 != 0 && times > 0; --times) {
    // Headers are the smallest part of a stream, and the one with most to go wrong.
    const std::size_t at =
        below(random, seed % 2 == 0 ? stream.size() : std::min<std::size_t>(stream.size(), 60));
    stream[at] ^= static_cast<std::uint8_t>(seed % 3 == 0 ? random() : 1U << below(random, 8));
  }
}

}  // namespace cudakit::test
