#include "image/formats/png/band_encoder.hpp"

#include <algorithm>

#include "codec/deflate/adler32.hpp"
#include "image/formats/png/wave_layout.hpp"

namespace cudakit::png {
namespace {

std::vector<Work> cut_into_bands(const Layout& layout, std::size_t band_bytes) {
  Work band{.shape = layout.shape, .depth = layout.depth, .entry = Entry::pixels};
  const std::size_t rows = std::max<std::size_t>(band_bytes / (band.row_bytes() + 1), 1);
  std::vector<Work> bands;
  for (std::size_t first = 0; first < layout.shape.height; first += rows) {
    band.shape.height = static_cast<std::uint32_t>(std::min(rows, layout.shape.height - first));
    band.continues = first > 0;
    band.is_last = first + rows >= layout.shape.height;
    bands.push_back(band);
  }
  return bands;
}

}  // namespace

bool suits_gpu(const Layout& layout) {
  return layout.depth >= 8 && !layout.interlaced &&
         layout.shape.width * layout.pixel_bytes() < largest_work;
}

std::optional<Rope> encode_in_bands(const Buffer& packed, const Layout& layout,
                                    gpu::CodecLane& lane, ThreadPool& pool, Report& report) {
  constexpr std::size_t usual_band = 8 << 20;
  const std::size_t room = lane.capacity() - std::min(lane.capacity(), wave_overhead(lane));
  std::vector<Work> bands = cut_into_bands(layout, std::min(usual_band, room / 3));
  const std::size_t bands_in_wave = room / bands[0].device_bytes();
  if (bands_in_wave == 0) return std::nullopt;
  Rope rows;
  rows.refer(packed.span().first(layout.packed_size()));
  const std::vector<Rope> inputs = rows.cut(bands[0].row_bytes() * bands[0].shape.height);
  for (std::size_t k = 0; k < bands.size(); ++k) bands[k].input = &inputs[k];

  Rope stream;
  std::uint32_t adler = 1;
  for (std::size_t first = 0; first < bands.size(); first += bands_in_wave) {
    const auto wave =
        std::span(bands).subspan(first, std::min(bands_in_wave, bands.size() - first));
    const std::vector<Deflated> results = run_wave(wave, kernels::encoder_pass, lane, pool, report);
    std::vector<StreamPart> parts;
    for (std::size_t k = 0; k < wave.size(); ++k) {
      adler = join_adler32(adler, results[k].outcome.adler, wave[k].filtered_size());
      parts.emplace_back(wave[k], results[k], adler);
    }
    pool.for_each(parts.size(), [&](std::size_t k) { lane.download({&parts[k].middle, 1}); });
    for (StreamPart& part : parts) stream.append(std::move(part.bytes));
  }
  return stream;
}

}  // namespace cudakit::png
