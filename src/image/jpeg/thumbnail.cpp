#include "image/jpeg/thumbnail.hpp"

#include "base/errors.hpp"
#include "cpu/simd.hpp"
#include "image/jpeg/encoder.hpp"
#include "image/jpeg/segments.hpp"
#include "image/tiff_block.hpp"

namespace cudakit::jpeg {
namespace {

constexpr unsigned start_tag = 0x0201;
constexpr unsigned length_tag = 0x0202;
constexpr unsigned strips_tag = 0x0111;
constexpr std::uint64_t most_thumbnail_pixels = 1 << 22;

/// With its own tables if that fits `room`, and otherwise at the best quality that does.
std::string brighten_within(Bytes thumbnail, std::size_t room, const ImageJob& job) {
  const Structure structure(thumbnail);
  if (std::uint64_t{structure.shape.width} * structure.shape.height > most_thumbnail_pixels)
    fail("it is far too large for one");
  Report unused;
  Decoder decoder(structure.image);
  const Pixels pixels = decoder.read_all(
      {job.name, job.encoding, job.brightener, job.backend, job.pool, job.log, unused});
  cpu::brighten(pixels.row(0), pixels.row(0), pixels.count(), pixels.shape.channels,
                job.brightener.table(8));
  std::string head(start_of_image);
  for (const Segment& segment : structure.metadata) head += text_of(segment.whole);
  for (const int quality : {0, 85, 70, 50, 30, 10}) {
    Encoder encoder(pixels.shape, &decoder,
                    quality == 0 ? ImageEncoding{} : ImageEncoding{Compression::small, quality});
    encoder.start(pixels.shape.height, 2 * thumbnail.size());
    encoder.write(pixels, 0, pixels.shape.height);
    const Buffer coded = encoder.finish();
    const std::string_view rest = text_of(coded.span()).substr(start_of_image.size());
    if (head.size() + rest.size() <= room) return head.append(rest);
  }
  fail("a brighter one would not fit");
}

}  // namespace

std::string with_thumbnail_brightened(std::string exif, std::size_t room, const ImageJob& job) {
  if (job.brightener.adjustment() == Adjustment{}) return exif;
  const TiffBlock tiff(bytes_of(exif));
  const std::size_t directory = tiff.directory_after(tiff.first_directory());
  const auto start = tiff.find(directory, start_tag);
  const auto length = tiff.find(directory, length_tag);
  try {
    if (!start || !length || length->value == 0) {
      if (tiff.find(directory, strips_tag)) fail("it is not a JPEG");
      return exif;
    }
    // Some cameras count a few bytes past the end.
    const Bytes old =
        bytes_of(std::string_view(exif).substr(std::min(start->value, exif.size()), length->value));
    if (!text_of(old).starts_with(start_of_image)) fail("it is not where its tag says");
    const std::size_t old_end = start->value + old.size();
    for (const std::size_t field : {start->value_at, length->value_at}) {
      if (field + 4 > start->value && field < old_end) fail("it overlaps its own tags");
    }
    // Offsets in a maker's note cannot be corrected, so nothing else may move.
    const std::size_t new_end = old_end == exif.size() ? start->value : exif.size();
    if (start->value_size < 4 || length->value_size < 4) room = std::min<std::size_t>(room, 0xffff);
    const std::string brighter =
        brighten_within(old, std::max(old.size(), room - std::min(room, new_end)), job);

    const std::size_t at = brighter.size() <= old.size() ? start->value : new_end;
    std::fill_n(&exif[start->value], old.size(), '\0');
    exif.replace(start->value_at, start->value_size, tiff.encode(at, start->value_size));
    exif.replace(length->value_at, length->value_size,
                 tiff.encode(brighter.size(), length->value_size));
    exif.replace(at, brighter.size(), brighter);
  } catch (const Error& error) {
    job.warn(fmt::format("its EXIF thumbnail is left as it was: {}", error.what()));
  }
  return exif;
}

}  // namespace cudakit::jpeg
