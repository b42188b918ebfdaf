#include "image/formats/jpeg/segments.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "core/host_device.hpp"

namespace cudakit::jpeg {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view icc_label = "ICC_PROFILE\0"sv;
constexpr std::string_view jfif_label = "JFIF\0"sv;
constexpr std::uint8_t app0 = 0xe0;
/// Each scan is a pass over the whole image, so a small file of many could take hours.
constexpr unsigned most_scans = 500;

[[noreturn]] void cut_short(Bytes file) {
  fail("the JPEG is cut short: it ends at byte {}, before the end of the image", file.size());
}

bool is_restart(std::uint8_t marker) {
  return marker >= 0xd0 && marker <= 0xd7;
}

bool is_metadata(std::uint8_t marker) {
  return marker >> 4 == 0xe || marker == comment;
}

ImageShape read_frame_header(Bytes segment, std::size_t file_size) {
  if (segment.size() < 10) fail("the JPEG is corrupt: its frame header is too short");
  const ImageShape shape{read_big(segment, 7, 2), read_big(segment, 5, 2), segment[9]};
  if (shape.channels == 4)
    fail("CMYK JPEG is not supported; convert it to RGB with another program");
  if (segment[4] != 8) fail("{}-bit JPEG is not supported", segment[4]);
  if (shape.channels != 1 && shape.channels != 3)
    fail("JPEG of {} components is not supported", shape.channels);
  // Huffman coding spends at least a bit on each block of 64 pixels. Arithmetic coding can spend
  // less, but only a blank image comes near a sixteenth of that.
  const std::uint64_t pixels_per_byte = segment[1] < 0xc8 ? 64 * 8 : 64 * 8 * 16;
  if (std::uint64_t{shape.width} * shape.height / pixels_per_byte > file_size) {
    fail("the JPEG is corrupt: {} bytes cannot hold {}x{} pixels", file_size, shape.width,
         shape.height);
  }
  return shape;
}

/// An interrupted copy can leave zeros, which would decode as blocks. A few may be real data.
Bytes without_zero_fill(Bytes file) {
  return file.first(std::min(file.size(), text_of(file).find_last_not_of('\0') + 4));
}

}  // namespace

bool describes_colours(const Segment& segment) {
  return segment.is(app2, icc_label) || segment.is(0xee, "Adobe") || segment.is(app0, jfif_label);
}

std::string name_of(const Segment& segment) {
  if (segment.is_exif() || describes_colours(segment)) return "";
  if (segment.is(app1, "http://ns.adobe.com/")) return "XMP";
  if (segment.is(app13, "Photoshop")) return "IPTC and Photoshop data";
  if (segment.whole[1] == comment) return "the comments";
  return fmt::format("the APP{} segment", segment.whole[1] - app0);
}

std::size_t next_marker(Bytes file, std::size_t at) {
  for (;; ++at) {
    at = text_of(file).find('\xff', at);
    if (at == std::string_view::npos || at + 1 == file.size()) return file.size();
    const std::uint8_t marker = file[at + 1];
    if (marker > 1 && marker != 0xff && !is_restart(marker)) return at;
  }
}

Bytes without_scan_tail(Bytes scan) {
  const auto without_fill = [](Bytes bytes) {
    return bytes.first(text_of(bytes).find_last_not_of('\xff') + 1);
  };
  scan = without_fill(scan);
  const bool ends_in_restart =
      scan.size() >= 2 && scan.end()[-2] == 0xff && is_restart(scan.back());
  return ends_in_restart ? without_fill(scan.first(scan.size() - 2)) : scan;
}

std::string format_segment(std::uint8_t marker, const std::string& data) {
  return big_endian(0xff00U | marker, 2) + big_endian(data.size() + 2, 2) + data;
}

std::size_t count_unless_padding(Bytes bytes) {
  return static_cast<std::size_t>(
      std::ranges::count_if(bytes, [](std::uint8_t byte) { return byte != 0 && byte != 0xff; }));
}

bool is_frame_header(std::uint8_t marker) {
  return marker >> 4 == 0xc && marker != 0xc4 && marker != 0xc8 && marker != 0xcc;
}

Structure::Structure(Bytes file) {
  std::size_t segments_end = 0;
  std::size_t at = next_marker(file, start_of_image.size());
  for (; at < file.size() && text_of(file.subspan(at, 2)) != end_of_image;
       at = next_marker(file, at)) {
    const std::uint8_t marker = file[at + 1];
    if (at + 4 > file.size()) cut_short(file);
    const std::size_t size = 2 + read_big(file, at + 2, 2);
    if (size < 4) fail("the JPEG is corrupt: the segment at byte {} has no length", at);
    if (at + size > file.size()) cut_short(file);
    if (is_metadata(marker)) {
      metadata.push_back({file.subspan(at, size)});
    } else if (scans == 0) {
      coding.push_back(file.subspan(at, size));
    }
    if (is_frame_header(marker) && frame_header_at == 0) {
      frame_header_at = at;
      shape = read_frame_header(file.subspan(at, size), file.size());
    }
    at += size;
    segments_end = at;
    if (marker == start_of_scan && scans++ == 0) first_scan_at = at;
    if (scans == 0)
      stray_bytes += count_unless_padding(file.first(next_marker(file, at)).subspan(at));
    if (scans > most_scans) fail("the JPEG has over {} scans", most_scans);
  }
  lacks_end = at == file.size();
  if (lacks_end && scans == 0) cut_short(file);
  if (frame_header_at == 0 || scans == 0) fail("the JPEG is corrupt: it has no image");
  image = file.first(lacks_end ? std::max(without_zero_fill(file).size(), segments_end)
                               : at + end_of_image.size());
  if (!lacks_end) trailer = file.subspan(image.size());
}

std::string Structure::exif() const {
  for (const Segment& segment : metadata) {
    if (segment.is_exif()) return std::string(text_of(segment.data()).substr(exif_label.size()));
  }
  return "";
}

std::string Structure::icc_profile() const {
  std::map<std::uint8_t, std::string_view> parts;  // Each has its number and their count first.
  for (const Segment& segment : metadata) {
    if (!segment.is(app2, icc_label) || segment.data().size() < icc_label.size() + 2) continue;
    parts[segment.data()[icc_label.size()]] = text_of(segment.data()).substr(icc_label.size() + 2);
  }
  std::string profile;
  for (const auto& [number, part] : parts) profile += part;
  return profile;
}

std::optional<Resolution> Structure::resolution() const {
  for (const Segment& segment : metadata) {
    const Bytes data = segment.data();
    // After the label and the version: the unit, an inch or a centimetre, and the two densities.
    if (!segment.is(app0, jfif_label) || data.size() < 12 || data[7] < 1 || data[7] > 2) continue;
    const double scale = data[7] == 1 ? 1 : 2.54;
    const Resolution found{scale * read_big(data, 8, 2), scale * read_big(data, 10, 2)};
    if (found.x > 0 && found.y > 0) return found;
  }
  return std::nullopt;
}

std::vector<std::string> Structure::other_metadata() const {
  std::set<std::string> names;
  for (const Segment& segment : metadata) names.insert(name_of(segment));
  names.erase("");
  if (!trailer.empty()) names.insert("the data after the image");
  return {names.begin(), names.end()};
}

std::string format_metadata(const std::string& exif, const std::string& icc_profile) {
  std::string segments;
  if (!exif.empty() && exif.size() <= largest_exif) {
    segments += format_segment(app1, std::string(exif_label) + exif);
  }
  const std::size_t count = divide_up(icc_profile.size(), icc_part);
  for (std::size_t k = 0; k < count && count <= 255; ++k) {
    segments +=
        format_segment(app2, std::string(icc_label) + big_endian(k + 1, 1) + big_endian(count, 1) +
                                 icc_profile.substr(k * icc_part, icc_part));
  }
  return segments;
}

}  // namespace cudakit::jpeg
