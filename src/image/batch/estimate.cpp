#include "image/batch/estimate.hpp"

#include <algorithm>
#include <array>

#include "base/input_file.hpp"
#include "cudakit/error.hpp"
#include "image/png/band_encoder.hpp"
#include "image/png/document.hpp"

namespace cudakit::batch {
namespace {

// Fitted to photos and screenshots on a server core of 2023; bench/run auto shows the fit.
constexpr double seconds_per_raw_byte = 5.5e-9;
constexpr double seconds_per_file_byte = 34e-9;
constexpr double seconds_per_transfer = 50e-6;
constexpr double encoding_share = 0.6;

double seconds_saved_on(const Item& item, bool alone) try {
  std::array<std::uint8_t, png::signature.size() + 25> start{};
  if (InputFile(item.file.input).read(start) < start.size() || !png_format.recognises(start))
    return 0;
  const png::Chunk header{Bytes(start).subspan(png::signature.size())};
  const png::Layout layout = png::read_header(header);
  if (png::is_paletted(header) || !suits_gpu(layout)) return 0;
  const double raw = ImageInfo{layout.shape, layout.depth}.decoded_bytes();
  if (raw > static_cast<double>(item.size) * deflate::greatest_ratio) return 0;  // It is damaged.
  const double seconds =
      raw * seconds_per_raw_byte + static_cast<double>(item.size) * seconds_per_file_byte;
  return (alone || raw > png::largest_work ? encoding_share * seconds : seconds) -
         seconds_per_transfer;
} catch (const Error&) {
  return 0;
}

}  // namespace

double seconds_saved_by_gpu(const std::vector<Item>& items) {
  constexpr std::size_t most_samples = 61;
  std::vector<const Item*> files;
  for (const Item& item : items) {
    if (item.pending && item.size > 0 && item.file.input != "-") files.push_back(&item);
  }
  // In order of size, evenly spaced samples stand for all of them.
  std::ranges::sort(files, {}, [](const Item* item) { return std::pair(item->size, item); });
  const std::size_t samples = std::min(files.size(), most_samples);
  double seconds = 0;
  for (std::size_t k = 0; k < samples; ++k) {
    seconds +=
        seconds_saved_on(*files[(2 * k + 1) * files.size() / (2 * samples)], items.size() == 1) *
        static_cast<double>(files.size()) / static_cast<double>(samples);
  }
  return seconds;
}

}  // namespace cudakit::batch
