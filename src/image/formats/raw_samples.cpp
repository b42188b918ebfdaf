#include "image/formats/raw_samples.hpp"

#include <algorithm>

#include "base/byte_order.hpp"
#include "base/errors.hpp"

namespace cudakit {

void require_length(Bytes file, double needed) {
  if (static_cast<double>(file.size()) < needed) {
    fail("the file is cut short: its header needs {:.0f} bytes, and it has {}", needed,
         file.size());
  }
}

void RawSamples::add_run(Bytes file, std::uint64_t offset, std::uint64_t pixels) {
  require_length(file, static_cast<double>(offset + pixels * pixel_bytes));
  runs.push_back({offset, pixels});
}

Rope brighten_raw(Bytes file, const RawSamples& samples, const ImageJob& job) {
  const std::size_t size = samples.pixel_bytes;
  std::size_t count = 0;
  for (const RawSamples::Run& run : samples.runs) count += run.pixels;
  const bool is_image = count == std::size_t{samples.shape.width} * samples.shape.height;
  Pixels pixels =
      Pixels::allocate({is_image ? samples.shape.width : static_cast<std::uint32_t>(count),
                        is_image ? samples.shape.height : 1, samples.pixel_bytes},
                       8);
  std::uint8_t* at = pixels.samples.data();
  for (const RawSamples::Run& run : samples.runs)
    at = std::copy_n(&file[run.offset], run.pixels * size, at);
  job.brighten(pixels);
  if (job.report.image)
    job.report.image->pixels = std::uint64_t{samples.shape.width} * samples.shape.height;

  Buffer result = Buffer::copy_of(file);
  at = pixels.samples.data();
  for (const RawSamples::Run& run : samples.runs) {
    std::copy_n(at, run.pixels * size, result.data() + run.offset);
    at += run.pixels * size;
  }
  Rope rope;
  rope.append(std::move(result));
  return rope;
}

Rope strip_raw(Bytes file, const RawSamples& samples, const ImageJob& job) {
  const Bytes kept =
      file.first(file.size() - samples.trailer.size() + job.kept_trailer(samples.trailer).size());
  if (kept.size() == file.size() || !samples.size_at) return as_it_is(kept);
  Rope rope = as_it_is(kept.first(*samples.size_at));
  rope.append(little_endian(kept.size(), 4));
  rope.refer(kept.subspan(*samples.size_at + 4));
  return rope;
}

void swap_red_and_blue(const Pixels& pixels) {
  if (pixels.shape.channels < 3) return;
  const std::span<std::uint8_t> bytes = pixels.samples.span();
  for (std::size_t at = 0; at < bytes.size(); at += pixels.shape.channels)
    std::swap(bytes[at], bytes[at + 2]);
}

bool last_channel_is(const Pixels& pixels, std::uint8_t value) {
  for (std::size_t pixel = 1; pixel <= pixels.count(); ++pixel) {
    if (pixels.sample(pixel * pixels.shape.channels - 1) != value) return false;
  }
  return true;
}

}  // namespace cudakit
