// EXIF, and the binary blocks that it and Photoshop's resources carry.
#include <algorithm>
#include <cstring>
#include <set>

#include "base/errors.hpp"
#include "image/metadata/editing.hpp"
#include "image/metadata/metadata.hpp"
#include "image/metadata/orientation.hpp"
#include "image/metadata/tiff_block.hpp"

namespace cudakit {
namespace {

namespace tags {
constexpr unsigned image_width = 256;
constexpr unsigned image_length = 257;
constexpr unsigned orientation = 274;
constexpr unsigned x_resolution = 282;
constexpr unsigned y_resolution = 283;
constexpr unsigned sub_directories = 330;
constexpr unsigned jpeg_offset = 513;
constexpr unsigned jpeg_length = 514;
constexpr unsigned xmp = 700;
constexpr unsigned iptc = 33723;
constexpr unsigned photoshop = 34377;
constexpr unsigned exif_directory = 34665;
constexpr unsigned gps_directory = 34853;
constexpr unsigned subject_area = 37396;
constexpr unsigned maker_note = 37500;
constexpr unsigned pixel_x_dimension = 40962;
constexpr unsigned pixel_y_dimension = 40963;
constexpr unsigned interoperability_directory = 40965;
constexpr unsigned subject_location = 41492;
constexpr unsigned dng_private_data = 50740;
}  // namespace tags

constexpr unsigned short_type = 3;
constexpr unsigned long_type = 4;

Bytes bytes_in(MetadataBlock block) {
  return bytes_of({block.data(), block.size()});
}

void clear(MetadataBlock block) {
  std::ranges::fill(block, '\0');
}

/// As much of that part as the block holds.
MetadataBlock part_in(MetadataBlock block, std::size_t at, std::size_t size) {
  at = std::min(at, block.size());
  return block.subspan(at, std::min(size, block.size() - at));
}

bool is_one_of(unsigned number, std::initializer_list<unsigned> numbers) {
  return std::ranges::count(numbers, number) > 0;
}

/// The records that stay are moved up, and zeros fill the rest.
void remove_places_from_iptc(MetadataBlock iptc) {
  constexpr std::size_t header_size = 5;
  const Bytes bytes = bytes_in(iptc);
  std::size_t kept = 0;
  for (std::size_t at = 0; at + header_size <= bytes.size() && bytes[at] == 0x1c;) {
    // A long record gives the length of its length first.
    const std::size_t length = read_big(bytes, at + 3, 2);
    const std::size_t extra = length >= 0x8000 ? length - 0x8000 : 0;
    if (extra > 4 || at + header_size + extra > bytes.size()) break;
    const std::size_t size =
        header_size + (extra > 0 ? extra + read_big(bytes, at + header_size, extra) : length);
    if (at + size > bytes.size()) break;
    // A place's code and name, the city, the place within it, the state, the country, a preview.
    if (bytes[at + 1] != 2 || !is_one_of(bytes[at + 2], {26, 27, 90, 92, 95, 100, 101, 202})) {
      std::memmove(&iptc[kept], &iptc[at], size);
      kept += size;
    }
    at += size;
  }
  clear(iptc.subspan(kept));
}

class ExifEditor {
 public:
  ExifEditor(MetadataBlock block, const MetadataEdit& edit) : block_(block), edit_(edit) {}

  void run() {
    const std::size_t first = tiff_.first_directory();
    // Another program may make more of a damaged block than this can.
    if (edit_.hides_location() && (first < header_size || !tiff_.holds(first, 2))) clear(block_);
    for (std::size_t directory = first; is_new(directory);
         directory = tiff_.directory_after(directory))
      edit_directory(directory, directory != first, 0);
  }

 private:
  static constexpr std::size_t header_size = 8;
  static constexpr std::size_t entry_size = 12;

  bool is_new(std::size_t directory) {
    return directory >= header_size && tiff_.holds(directory, 2) && seen_.insert(directory).second;
  }

  /// Parts may overlap, so each is counted, and a small block cannot take hours.
  MetadataBlock take(std::size_t at, std::size_t size) {
    const MetadataBlock part = at < header_size ? MetadataBlock() : part_in(block_, at, size);
    taken_ += part.size();
    if (taken_ > 16 * block_.size())
      fail("its EXIF is damaged: its values lie on top of each other");
    return part;
  }

  MetadataBlock entries_of(std::size_t directory) {
    const MetadataBlock entries = take(directory + 2, entry_size * tiff_.read(directory, 2));
    return entries.first(entries.size() / entry_size * entry_size);
  }

  MetadataBlock value_of(std::size_t entry) {
    const auto type = static_cast<unsigned>(tiff_.read(entry + 2, 2));
    const std::size_t size = size_of_tiff_type(type) * tiff_.read(entry + 4, 4);
    return take(size <= 4 ? entry + 8 : tiff_.read(entry + 8, 4), size);
  }

  void write(std::size_t at, std::size_t size, std::uint64_t number) {
    if (tiff_.holds(at, size)) std::ranges::copy(tiff_.encode(number, size), &block_[at]);
  }

  void clear_directory(std::size_t directory) {
    if (!is_new(directory)) return;
    const std::size_t size = entries_of(directory).size();
    for (std::size_t at = 0; at < size; at += entry_size) clear(value_of(directory + 2 + at));
    clear(take(directory, 2 + size));
  }

  /// False if the entry is to go.
  bool edit_entry(std::size_t entry, bool is_of_thumbnail, unsigned depth) {
    const auto tag = static_cast<unsigned>(tiff_.read(entry, 2));
    const std::size_t target = tiff_.read(entry + 8, 4);
    if (is_outdated_tag(tag, edit_)) {
      if (tag == tags::gps_directory) clear_directory(target);
      clear(value_of(entry));
      return false;
    }
    constexpr unsigned deepest = 4;
    if (is_one_of(
            tag, {tags::exif_directory, tags::interoperability_directory, tags::sub_directories}) &&
        depth < deepest && is_new(target))
      edit_directory(target, is_of_thumbnail || tag == tags::sub_directories, depth + 1);
    const MetadataBlock value = value_of(entry);
    edit_tag_value(tag, value, edit_);
    const std::optional<unsigned> number = new_number_for(tag, edit_);
    if (!number || (is_of_thumbnail && tag != tags::orientation)) return true;
    const bool is_short = value.size() == 2 && *number <= UINT16_MAX;
    write(entry + 2, 2, is_short ? short_type : long_type);
    write(entry + 4, 4, 1);
    write(entry + 8, is_short ? 2 : 4, *number);
    return true;
  }

  void edit_directory(std::size_t directory, bool is_of_thumbnail, unsigned depth) {
    const auto start = tiff_.find(directory, tags::jpeg_offset);
    const auto length = tiff_.find(directory, tags::jpeg_length);
    if (start && length && edit_.hides_location())
      clear_jpeg_metadata(take(start->value, length->value));
    const auto across = tiff_.find(directory, tags::x_resolution);
    const auto down = tiff_.find(directory, tags::y_resolution);
    if (across && down && swaps_sides(edit_.old_orientation)) {
      write(across->value_at, 4, down->value);
      write(down->value_at, 4, across->value);
    }

    const std::size_t next = tiff_.directory_after(directory);
    const MetadataBlock entries = entries_of(directory);
    std::size_t kept = 0;
    for (std::size_t at = 0; at < entries.size(); at += entry_size) {
      if (!edit_entry(directory + 2 + at, is_of_thumbnail, depth)) continue;
      std::memmove(&entries[kept], &entries[at], entry_size);
      kept += entry_size;
    }
    if (kept == entries.size()) return;
    clear(entries.subspan(kept));
    write(directory, 2, kept / entry_size);
    write(directory + 2 + kept, 4, next);
  }

  MetadataBlock block_;
  const MetadataEdit& edit_;
  TiffBlock tiff_{bytes_in(block_)};
  std::set<std::size_t> seen_;
  std::size_t taken_ = 0;
};

}  // namespace

bool is_outdated_tag(unsigned tag, const MetadataEdit& edit) {
  const bool is_geotiff = is_one_of(tag, {33550, 33922, 34264, 34735, 34736, 34737, 50844});
  const bool is_private =
      is_one_of(tag, {tags::gps_directory, tags::maker_note, tags::dng_private_data});
  const bool names_pixels = is_one_of(tag, {tags::subject_area, tags::subject_location});
  return (edit.hides_location() && (is_private || is_geotiff)) ||
         (edit.new_shape && (names_pixels || is_geotiff));
}

bool holds_block(unsigned tag) {
  return is_one_of(tag, {tags::xmp, tags::photoshop, tags::iptc});
}

void edit_tag_value(unsigned tag, MetadataBlock value, const MetadataEdit& edit) {
  if (tag == tags::xmp) edit_xmp(value, edit);
  if (tag == tags::photoshop) edit_resources(value, edit);
  if (tag == tags::iptc && edit.hides_location()) remove_places_from_iptc(value);
}

std::optional<unsigned> new_number_for(unsigned tag, const MetadataEdit& edit) {
  if (!edit.new_shape) return std::nullopt;
  if (is_one_of(tag, {tags::image_width, tags::pixel_x_dimension, 0x1001}))
    return edit.new_shape->width;
  if (is_one_of(tag, {tags::image_length, tags::pixel_y_dimension, 0x1002}))
    return edit.new_shape->height;
  return tag == tags::orientation ? std::optional(upright) : std::nullopt;
}

void edit_exif(MetadataBlock exif, const MetadataEdit& edit) {
  ExifEditor(exif.last(without_exif_name({exif.data(), exif.size()}).size()), edit).run();
}

void edit_resources(MetadataBlock resources, const MetadataEdit& edit) {
  constexpr std::size_t thumbnail_header = 28;
  const Bytes bytes = bytes_in(resources);
  std::size_t at = 0;
  // Each has a signature, a number, a name and a length. The name and the data are padded to even.
  while (at + 12 <= bytes.size() && bytes[at] != 0) {
    const std::size_t data_at = at + 12 + bytes[at + 6] / 2 * 2;
    if (data_at > bytes.size() || read_big(bytes, data_at - 4, 4) > bytes.size() - data_at) break;
    const MetadataBlock data = resources.subspan(data_at, read_big(bytes, data_at - 4, 4));
    const unsigned number = read_big(bytes, at + 4, 2);
    if (number == 0x0424) edit_xmp(data, edit);
    if (edit.hides_location() && number == 0x0404) remove_places_from_iptc(data);
    if (edit.hides_location() && number == 0x040c)
      clear_jpeg_metadata(part_in(data, thumbnail_header, data.size()));
    // A copy of the EXIF could hold resources in its turn, so it gets a number that means nothing.
    if (number == 0x0422 || number == 0x0423) {
      clear(data);
      std::ranges::copy(big_endian(0x0fff, 2), &resources[at + 4]);
    }
    at = data_at + data.size() + data.size() % 2;
  }
  if (edit.hides_location()) clear(part_in(resources, at, resources.size()));
}

void clear_jpeg_metadata(MetadataBlock jpeg) {
  constexpr std::uint8_t start_of_scan = 0xda;
  constexpr std::uint8_t adobe = 0xee;  // It says how the colours are coded.
  const Bytes bytes = bytes_in(jpeg);
  for (std::size_t at = 2;
       at + 4 <= bytes.size() && bytes[at] == 0xff && bytes[at + 1] != start_of_scan;) {
    const std::uint8_t marker = bytes[at + 1];
    const std::size_t length = std::max(read_big(bytes, at + 2, 2), 2U);
    if (marker > 0xe0 && marker != adobe) clear(part_in(jpeg, at + 4, length - 2));
    at += 2 + length;
  }
}

}  // namespace cudakit
