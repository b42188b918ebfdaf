#include "image/formats/jpeg/strips.hpp"

#include "base/threads/stage.hpp"
#include "cpu/counting.hpp"
#include "image/formats/jpeg/rewrite.hpp"
#include "image/formats/jpeg/scan_writer.hpp"

namespace cudakit::jpeg {
namespace {

constexpr std::uint32_t strip_rows = 16;  // The usual unit's.

Pixels allocate_strip(ImageShape shape) {
  return Pixels::allocate({shape.width, strip_rows, shape.channels}, 8);
}

std::size_t expected_size(std::size_t old_size) {
  return old_size + old_size / 2;
}

/// Leaves to libjpeg only what the cores' own codec cannot write.
class StripEncoder {
 public:
  StripEncoder(Decoder& source, std::size_t size, const ImageJob& job)
      : encoder_(source.shape(), &source, job.encoding) {
    if (ScanWriter::can_replace(encoder_)) {
      planes_.emplace(writer_.emplace(encoder_, size).frame(), 1);
    } else {
      encoder_.start(size);
    }
  }

  void write(const Pixels& strip, std::uint32_t y) {
    if (writer_ && planes_) return writer_->write(strip.row(0), y, strip.shape.height, *planes_);
    encoder_.write(strip, 0, strip.shape.height);
  }
  Rope finish() { return writer_ ? writer_->finish() : without_start_marker(encoder_.finish()); }

 private:
  Encoder encoder_;
  std::optional<ScanWriter> writer_;
  std::optional<cpu::JpegPlanes> planes_;
};

}  // namespace

Histogram count_in_strips(Decoder& decoder, const ImageJob& job) {
  const ImageShape shape = decoder.shape();
  const Pixels strip = allocate_strip(shape);
  Timing& ms = job.report.timing_ms;
  cpu::Counter counter(8, shape.channels, area_of(shape));
  for (std::uint32_t y = 0; y < shape.height; y += strip_rows) {
    const std::uint32_t count = std::min(strip_rows, shape.height - y);
    timed("decode", ms.read, [&] { decoder.read(strip, 0, count, job); });
    timed("kernel", ms.kernel,
          [&] { counter.add(strip.row(0), std::size_t{count} * shape.width); });
  }
  job.report.kernel_bytes += area_of(shape) * shape.channels;
  return counter.finish();
}

Recoded recode_in_strips(Decoder& decoder, std::size_t old_size, const ImageJob& job) {
  const ImageShape shape = decoder.shape();
  Timing& ms = job.report.timing_ms;
  bool changes = is_asked_to_recode(job.encoding);
  const bool may_change = changes || job.brightener.adjustment() != Adjustment{};
  Pixels strip = allocate_strip(shape);
  std::optional<StripEncoder> encoder;
  for (std::uint32_t y = 0; y < shape.height; y += strip_rows) {
    strip.shape.height = std::min(strip_rows, shape.height - y);
    timed("decode", ms.read, [&] { decoder.read(strip, 0, strip.shape.height, job); });
    changes |= job.brighten(strip);
    if (!may_change) continue;
    const Stage stage("encode", ms.write);
    // Only now are the tables of every scan known.
    if (!encoder) encoder.emplace(decoder, expected_size(old_size), job);
    encoder->write(strip, y);
  }
  if (!changes || !encoder) return std::nullopt;
  return timed("encode", ms.write, [&] { return encoder->finish(); });
}

std::optional<Recoded> recode_in_bands(Decoder& decoder, std::size_t old_size,
                                       const ImageJob& job) {
  const Stopwatch watch;
  const ImageShape shape = decoder.shape();
  if (shape.channels != 3 || job.brightener.adjustment() == Adjustment{} ||
      !decoder.can_read_bands())
    return std::nullopt;
  Encoder encoder(shape, &decoder, job.encoding);
  if (!ScanWriter::can_replace(encoder)) return std::nullopt;
  ScanWriter writer(encoder, expected_size(old_size));
  const ToneTable& tone = job.brightener.table(8);
  std::mutex mutex;
  Effect effect;
  Timing spent;
  const bool is_regular = decoder.read_bands(job, [&](Band& band) {
    const cpu::JpegPlanes toned(writer.frame(), 1);
    Effect own;
    Timing ms;
    for (unsigned row = band.first; row < band.end; ++row) {
      const cpu::JpegPlanes* planes = timed("decode", ms.read, [&] { return &band.decode(row); });
      own.add(timed("kernel", ms.kernel, [&] {
        return cpu::tone_planes(*planes, tone, band.rows.top_of(row), band.rows.rows_in(row),
                                toned);
      }));
      timed("encode", ms.write, [&] { writer.write(toned, row); });
    }
    const std::scoped_lock lock(mutex);
    effect.add(own);
    spent.read += ms.read;
    spent.kernel += ms.kernel;
    spent.write += ms.write;
  });
  if (!is_regular) return std::nullopt;
  // The steps overlap, so each is given its share of the time that passed.
  const double share = watch.milliseconds() / (spent.read + spent.kernel + spent.write);
  Timing& ms = job.report.timing_ms;
  ms.read += share * spent.read;
  ms.kernel += share * spent.kernel;
  ms.write += share * spent.write;
  job.report.kernel_bytes += 2 * area_of(shape) * shape.channels;
  job.count_result(shape, effect);
  return effect.changed || is_asked_to_recode(job.encoding) ? Recoded(writer.finish()) : Recoded();
}

}  // namespace cudakit::jpeg
