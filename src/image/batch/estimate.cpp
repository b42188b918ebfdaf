#include "image/batch/estimate.hpp"

#include <algorithm>

#include "base/files/input_file.hpp"
#include "cudakit/error.hpp"

namespace cudakit::batch {
namespace {

Saving saving_on(const Item& item, const ImageEncoding& encoding, bool is_only_file) try {
  InputFile file(item.file.input);
  const DeviceCodec* codec = format_of(file.peek(recognition_bytes)).device_codec;
  return codec != nullptr && codec->can_write(encoding) ? codec->estimate(file, is_only_file)
                                                        : Saving{};
} catch (const Error&) {
  return {};
}

}  // namespace

double seconds_saved_by_gpu(const std::vector<Item>& items, const ImageEncoding& encoding,
                            unsigned threads, Purpose purpose) {
  constexpr std::size_t most_samples = 61;
  std::vector<const Item*> files;
  for (const Item& item : items) {
    if (item.pending && item.size > 0 && item.file.input != "-") files.push_back(&item);
  }
  // In order of size, evenly spaced samples stand for all of them.
  std::ranges::sort(files, {}, [](const Item* item) { return std::pair(item->size, item); });
  const std::size_t samples = std::min(files.size(), most_samples);
  double seconds = 0;
  double longest = 0;
  for (std::size_t k = 0; k < samples; ++k) {
    const Saving saving =
        saving_on(*files[(2 * k + 1) * files.size() / (2 * samples)], encoding, items.size() == 1);
    const double share = purpose == Purpose::measure ? saving.decoding_share : 1;
    seconds +=
        share * saving.seconds * static_cast<double>(files.size()) / static_cast<double>(samples);
    longest = std::max(longest, saving.serial_seconds);
  }
  return std::max(seconds / threads, longest);
}

}  // namespace cudakit::batch
