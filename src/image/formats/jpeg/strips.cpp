#include "image/formats/jpeg/strips.hpp"

#include "base/threads/stage.hpp"
#include "cpu/counting.hpp"
#include "image/formats/jpeg/encoder.hpp"
#include "image/formats/jpeg/rewrite.hpp"

namespace cudakit::jpeg {
namespace {

constexpr std::uint32_t strip_rows = 16;  // The usual unit's.

Pixels allocate_strip(ImageShape shape) {
  return Pixels::allocate({shape.width, strip_rows, shape.channels}, 8);
}

}  // namespace

Histogram count_in_strips(Decoder& decoder, const ImageJob& job) {
  const ImageShape shape = decoder.shape();
  const Pixels strip = allocate_strip(shape);
  Timing& ms = job.report.timing_ms;
  cpu::Counter counter(8, shape.channels, area_of(shape));
  for (std::uint32_t y = 0; y < shape.height; y += strip_rows) {
    const std::uint32_t count = std::min(strip_rows, shape.height - y);
    timed("decode", ms.read, [&] { decoder.read(strip, 0, count, job); });
    timed("kernel", ms.kernel, [&] { counter.add(strip.row(0), std::size_t{count} * shape.width); });
  }
  job.report.kernel_bytes += area_of(shape) * shape.channels;
  return counter.finish();
}

std::optional<Rope> recode_in_strips(Decoder& decoder, std::size_t old_size, const ImageJob& job) {
  const ImageShape shape = decoder.shape();
  Timing& ms = job.report.timing_ms;
  bool changes = is_asked_to_recode(job.encoding);
  const bool may_change = changes || job.brightener.adjustment() != Adjustment{};
  Pixels strip = allocate_strip(shape);
  std::optional<Encoder> encoder;
  for (std::uint32_t y = 0; y < shape.height; y += strip_rows) {
    strip.shape.height = std::min(strip_rows, shape.height - y);
    timed("decode", ms.read, [&] { decoder.read(strip, 0, strip.shape.height, job); });
    changes |= job.brighten(strip);
    if (!may_change) continue;
    const Stage stage("encode", ms.write);
    // Only now are the tables of every scan known.
    if (!encoder)
      encoder.emplace(shape, &decoder, job.encoding).start(shape.height, old_size + old_size / 2);
    encoder->write(strip, 0, strip.shape.height);
  }
  if (!changes || !encoder) return std::nullopt;
  return without_start_marker(timed("encode", ms.write, [&] { return encoder->finish(); }));
}

}  // namespace cudakit::jpeg
