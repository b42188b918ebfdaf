#include "image/png/band_encoder.hpp"

#include <algorithm>

#include "base/byte_order.hpp"
#include "core/adler32.hpp"
#include "image/png/zlib_stream.hpp"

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

Buffer fetch_stream(Lane& lane, std::size_t image, const Work& work, std::size_t size,
                    std::uint32_t adler) {
  const std::string_view header = work.continues ? "" : zlib_header;
  const std::string checksum = work.is_last ? big_endian(adler, adler_bytes) : "";
  Buffer stream(header.size() + size + checksum.size());
  std::ranges::copy(header, stream.data());
  lane.download(image, stream.span().subspan(header.size(), size));
  std::ranges::copy(checksum, stream.data() + header.size() + size);
  return stream;
}

std::size_t count_fitting(std::span<const Work> images, const Lane& lane) {
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < images.size(); ++count) {
    bytes += images[count].device_bytes();
    if (bytes > lane.capacity()) break;
  }
  return count;
}

std::optional<Rope> BandEncoder::encode(const Buffer& packed, const Layout& layout,
                                        ThreadPool& pool, Report& report) {
  constexpr std::size_t usual_band = 8 << 20;
  if (!suits_gpu(layout)) return std::nullopt;
  const std::vector<Work> bands =
      cut_into_bands(layout, std::min(usual_band, lane_->capacity() / 3));
  if (count_fitting(bands, *lane_) == 0) return std::nullopt;
  const std::size_t band_bytes = bands[0].row_bytes() * bands[0].shape.height;

  const std::scoped_lock lock(mutex_);
  std::vector<Buffer> parts(bands.size());
  std::uint32_t adler = 1;
  for (std::size_t first = 0; first < bands.size();) {
    const auto wave =
        std::span(bands).subspan(first, count_fitting(std::span(bands).subspan(first), *lane_));
    lane_->start(wave);
    pool.for_each(wave.size(), [&](std::size_t k) {
      Rope rows;
      rows.refer(packed.span().subspan((first + k) * band_bytes,
                                       wave[k].row_bytes() * wave[k].shape.height));
      lane_->upload(k, rows);
    });
    const std::vector<ImageOutcome> outcomes = lane_->run(report);
    for (std::size_t k = 0; k < wave.size(); ++k)
      adler = join_adler32(adler, outcomes[k].adler, wave[k].filtered_size());
    pool.for_each(wave.size(), [&](std::size_t k) {
      parts[first + k] = fetch_stream(*lane_, k, wave[k], outcomes[k].size, adler);
    });
    first += wave.size();
  }
  Rope stream;
  for (Buffer& part : parts) stream.append(std::move(part));
  return stream;
}

}  // namespace cudakit::png
