#include "image/batch/estimate.hpp"

#include <algorithm>
#include <filesystem>

#include "cudakit/error.hpp"
#include "gpu/tuning.hpp"
#include "image/batch/destination.hpp"

namespace cudakit::batch {
namespace {

Saving saving_on(const Item& item, const ImageFormat* target, const ImageEncoding& encoding,
                 bool is_only_file) try {
  ImageSource file = item.source();
  const ImageFormat& format = format_of(file.start(recognition_bytes));
  const DeviceCodec* encoder = (target != nullptr ? *target : format).device_codec;
  if (encoder == nullptr || !encoder->can_write(encoding)) return {};
  // A file that is not compressed has the fewest pixels for its size.
  Saving saving{.pixels = static_cast<double>(item.size) / 4};
  if (format.device_codec != nullptr) saving = format.device_codec->estimate(file, is_only_file);
  if (encoder == format.device_codec) return saving;
  const double decoding = is_only_file ? 0 : saving.decoding_share * saving.seconds;
  constexpr double device_bytes_per_pixel = 12;  // The surface, and an encoder's buffers.
  return {.seconds = decoding + saving.pixels * encoder->encoding_seconds_per_pixel,
          .images_per_core = saving.images_per_core,
          .device_bytes = saving.pixels * device_bytes_per_pixel};
} catch (const Error&) {
  return {};
}

}  // namespace

Forecast forecast_gpu(const std::vector<Item>& items, const ImageFormat* target,
                      const ImageEncoding& encoding, unsigned threads,
                      const Brightener& brightener) {
  constexpr std::size_t most_samples = 61;
  std::vector<const Item*> files;
  for (const Item& item : items) {
    if (item.pending && item.size > 0 && !item.is_stream) files.push_back(&item);
  }
  // In order of size, evenly spaced samples stand for all of them.
  std::ranges::sort(files, {}, [](const Item* item) { return std::pair(item->size, item); });
  const std::size_t samples = std::min(files.size(), most_samples);
  double seconds = 0;
  // What a core takes for a pixel: about the same for a shared gain, for denoising and for
  // shrinking.
  const bool may_denoise = brightener.adjustment().denoise != 0 || brightener.needs_miniature();
  const double stage_seconds = 5e-9 * ((brightener.may_need_stages(3) ? 1 : 0) +
                                       (may_denoise ? 0.5 : 0) + (encoding.max_size != 0 ? 1 : 0));
  double memory = 0;
  for (std::size_t k = 0; k < samples; ++k) {
    const Saving saving = saving_on(*files[(2 * k + 1) * files.size() / (2 * samples)], target,
                                    encoding, items.size() == 1);
    const double share = brightener.only_measures() ? saving.decoding_share : 1;
    const double in_stages = saving.decoding_share > 0 ? saving.pixels * stage_seconds : 0;
    seconds += (share * saving.seconds + in_stages) * static_cast<double>(files.size()) /
               static_cast<double>(samples);
    // Each lane needs room for an image.
    const double at_once = std::min(static_cast<double>(files.size()),
                                    std::max(saving.images_per_core * threads,
                                             std::min(tuning::most_codec_lanes, threads) + 1.0));
    memory += at_once * saving.device_bytes / static_cast<double>(samples);
  }
  return {seconds / threads, static_cast<std::uint64_t>(memory)};
}

double forecast_unplanned(const std::vector<Found>& files, const ImageFiles& request,
                          unsigned threads, const Brightener& brightener) {
  constexpr std::size_t samples = 16;
  std::vector<Item> items;
  for (std::size_t k = 0; k < samples && !files.empty(); ++k) {
    const std::string& path = files[k * files.size() / samples].path;
    std::error_code not_regular;  // A pipe can be read only once, so its header is left alone.
    const std::uintmax_t size = std::filesystem::file_size(path, not_regular);
    items.push_back({.file = {path}, .size = not_regular || path == "-" ? 0 : size});
  }
  const double of_samples =
      forecast_gpu(items, target_of(request), request.encoding, threads, brightener).seconds_saved;
  return of_samples / samples * static_cast<double>(files.size()) / request.shard.count;
}

}  // namespace cudakit::batch
