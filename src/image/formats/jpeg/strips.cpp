#include "image/formats/jpeg/strips.hpp"

#include "base/threads/stage.hpp"
#include "cpu/counting.hpp"
#include "image/formats/jpeg/encoder.hpp"
#include "image/formats/jpeg/rewrite.hpp"
#include "image/pixels/unchanged.hpp"

namespace cudakit::jpeg {
namespace {

constexpr std::uint32_t strip_rows = 16;  // The usual unit's.

Pixels allocate_strip(ImageShape shape) {
  return Pixels::allocate({shape.width, strip_rows, shape.channels}, 8);
}

/// `rows` has room for one strip, or for them all.
Histogram decode_and_count(Decoder& decoder, const Pixels& rows, const ImageJob& job) {
  const ImageShape shape = decoder.shape();
  Timing& ms = job.report.timing_ms;
  cpu::Counter counter(8, shape.channels, area_of(shape));
  for (std::uint32_t y = 0; y < shape.height; y += strip_rows) {
    const std::uint32_t to = y % rows.shape.height;
    const std::uint32_t count = std::min(strip_rows, shape.height - y);
    timed("decode", ms.read, [&] { decoder.read(rows, to, count, job); });
    timed("kernel", ms.kernel,
          [&] { counter.add(rows.row(to), std::size_t{count} * shape.width); });
  }
  job.report.kernel_bytes += area_of(shape) * shape.channels;
  return counter.finish();
}

}  // namespace

Histogram count_in_strips(Decoder& decoder, const ImageJob& job) {
  return decode_and_count(decoder, allocate_strip(decoder.shape()), job);
}

std::optional<Rope> recode_in_strips(Decoder& decoder, std::size_t old_size, const ImageJob& job) {
  const ImageShape shape = decoder.shape();
  Timing& ms = job.report.timing_ms;
  const bool is_kept = job.brightener.awaits_histogram();
  const Pixels kept = is_kept ? Pixels::allocate(shape, 8) : Pixels{};
  if (is_kept) job.brightener.learn(decode_and_count(decoder, kept, job));
  const bool may_change =
      is_asked_to_recode(job.encoding) || job.brightener.adjustment() != Adjustment{};

  Pixels strip = allocate_strip(shape);
  std::optional<Encoder> encoder;
  bool changes = is_asked_to_recode(job.encoding);
  for (std::uint32_t y = 0; y < shape.height; y += strip_rows) {
    strip.shape.height = std::min(strip_rows, shape.height - y);
    if (!is_kept) {
      timed("decode", ms.read, [&] { decoder.read(strip, 0, strip.shape.height, job); });
    } else if (!changes) {
      std::copy_n(kept.row(y), strip.shape.height * strip.row_bytes(), strip.row(0));
    }
    changes = changes || needs_encoding(strip, job);
    job.brightener.apply(job.backend, is_kept ? kept.row(y) : strip.row(0), strip.row(0),
                         strip.shape, 8, job.report);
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
