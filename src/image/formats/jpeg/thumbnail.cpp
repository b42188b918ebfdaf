#include "image/formats/jpeg/thumbnail.hpp"

#include "base/errors.hpp"
#include "cpu/cpu_backend.hpp"
#include "image/formats/jpeg/encoder.hpp"
#include "image/formats/jpeg/segments.hpp"
#include "image/metadata/orientation.hpp"
#include "image/metadata/tiff_block.hpp"

namespace cudakit::jpeg {
namespace {

constexpr unsigned start_tag = 0x0201;
constexpr unsigned length_tag = 0x0202;
constexpr unsigned strips_tag = 0x0111;
constexpr std::uint64_t most_thumbnail_pixels = 1 << 22;

/// Gives a thumbnail the image's tone, and its turn.
void follow_image(Pixels& pixels, unsigned orientation, const ImageJob& job) {
  cpu::CpuBackend backend(job.pool);
  Report unused;
  job.brightener.apply(pixels, {backend, job.pool, unused}, Role::thumbnail);
  if (orientation != upright) pixels = turned_upright(pixels, orientation);
}

/// With its own tables if that fits `room`, and otherwise at the best quality that does.
std::string brighten_within(Bytes thumbnail, std::size_t room, unsigned orientation,
                            const ImageJob& job) {
  const Structure structure(thumbnail);
  if (std::uint64_t{structure.shape.width} * structure.shape.height > most_thumbnail_pixels)
    fail("it is far too large for one");
  Report unused;
  Decoder decoder(structure.image);
  Pixels pixels = decoder.read_all(job.aside(unused));
  follow_image(pixels, orientation, job);
  std::string head(start_of_image);
  for (const Segment& segment : structure.metadata) head += text_of(segment.whole);
  for (const int quality : {0, 85, 70, 50, 30, 10}) {
    Encoder encoder(pixels.shape, &decoder,
                    quality == 0 ? ImageEncoding{} : ImageEncoding{Compression::small, quality});
    encoder.start(2 * thumbnail.size());
    encoder.write(pixels, 0, pixels.shape.height);
    const Buffer coded = encoder.finish();
    const std::string_view rest = text_of(coded.span()).substr(start_of_image.size());
    if (head.size() + rest.size() <= room) return head.append(rest);
  }
  fail("a brighter one would not fit");
}

/// Old cameras store a thumbnail uncompressed, in one strip.
void brighten_strip(std::string& exif, std::size_t directory, const ImageJob& job) {
  constexpr unsigned width_tag = 0x0100;
  constexpr unsigned compression_tag = 0x0103;
  constexpr unsigned colours_tag = 0x0106;
  constexpr unsigned sizes_tag = 0x0117;
  constexpr unsigned rgb = 2;
  const TiffBlock tiff(bytes_of(exif));
  const auto number = [&](unsigned tag) {
    const auto field = tiff.find(directory, tag);
    return field && field->count == 1 ? field->value : 0;
  };
  const std::size_t start = number(strips_tag);
  const std::size_t size = number(sizes_tag);
  if (number(compression_tag) != 1 || number(colours_tag) != rgb ||
      start <= tiff.link_of(directory) || !tiff.holds(start, size))
    fail("it is neither a JPEG nor plain RGB");
  const std::size_t width = std::max<std::size_t>(number(width_tag), 1);
  const ImageShape shape{static_cast<std::uint32_t>(width),
                         static_cast<std::uint32_t>(size / 3 / width), 3};
  if (shape.height == 0) fail("it has no rows");
  Pixels pixels{shape, 8, Buffer::copy_of(bytes_of(exif).subspan(start, 3 * area_of(shape)))};
  follow_image(pixels, upright, job);
  exif.replace(start, pixels.samples.size(), text_of(pixels.samples.span()));
}

}  // namespace

std::string brightened_to_same_size(Bytes thumbnail, const ImageJob& job) try {
  std::string brighter = brighten_within(thumbnail, thumbnail.size(), upright, job);
  brighter.resize(thumbnail.size());
  return brighter;
} catch (const Error& error) {
  job.warn(fmt::format("its thumbnail is left as it was: {}", error.what()));
  return std::string(text_of(thumbnail));
}

std::string with_resource_brightened(Bytes resources, const ImageJob& job) {
  // A signature, the thumbnail's number and an empty name; then its size, and a header.
  constexpr std::string_view label("8BIM\x04\x0c\0\0", 8);
  constexpr std::size_t header_size = 28;
  std::string result(text_of(resources));
  const std::size_t found = result.find(label);
  if (found == std::string::npos || job.brightener.adjustment() == Adjustment{}) return result;
  const std::size_t at = found + label.size() + 4;
  const std::size_t size = at <= result.size() ? read_big(resources, at - 4, 4) : 0;
  if (size <= header_size || at + size > result.size()) return result;
  const Bytes thumbnail = resources.subspan(at + header_size, size - header_size);
  return result.replace(at + header_size, thumbnail.size(),
                        brightened_to_same_size(thumbnail, job));
}

std::string with_thumbnail_brightened(std::string exif, std::size_t room, const ImageJob& job) {
  if (exif.starts_with(exif_label) && !exif.substr(exif_label.size()).starts_with(exif_label)) {
    return std::string(exif_label) +
           with_thumbnail_brightened(exif.substr(exif_label.size()), room - exif_label.size(), job);
  }
  const unsigned orientation = job.delivery(orientation_in(bytes_of(exif))).orientation;
  if (job.brightener.adjustment() == Adjustment{} && orientation == upright) return exif;
  const TiffBlock tiff(bytes_of(exif));
  const std::size_t directory = tiff.directory_after(tiff.first_directory());
  const auto start = tiff.find(directory, start_tag);
  const auto length = tiff.find(directory, length_tag);
  try {
    if (!start || !length || length->value == 0) {
      if (tiff.find(directory, strips_tag)) brighten_strip(exif, directory, job);
      if (orientation != upright) unlink_thumbnail(exif);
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
    const std::string brighter = brighten_within(
        old, std::max(old.size(), room - std::min(room, new_end)), orientation, job);

    const std::size_t at = brighter.size() <= old.size() ? start->value : new_end;
    std::fill_n(&exif[start->value], old.size(), '\0');
    exif.replace(start->value_at, start->value_size, tiff.encode(at, start->value_size));
    exif.replace(length->value_at, length->value_size,
                 tiff.encode(brighter.size(), length->value_size));
    exif.replace(at, brighter.size(), brighter);
  } catch (const Error& error) {
    if (orientation != upright) unlink_thumbnail(exif);
    job.warn(fmt::format("its EXIF thumbnail is {}: {}",
                         orientation != upright ? "dropped" : "left as it was", error.what()));
  }
  return exif;
}

}  // namespace cudakit::jpeg
