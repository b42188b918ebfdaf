// Takes the location out of metadata, and makes it say a new size. Each block is edited where it
// lies and keeps its length, so no offset in or around it changes.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/buffer.hpp"
#include "cudakit/image.hpp"

namespace cudakit {

struct MetadataEdit {
  Strip strip = Strip::nothing;
  std::optional<ImageShape>
      new_shape{};  ///< If the pixels were shrunk or turned. They are upright.
  unsigned old_orientation = 1;
  bool drops_attachments = false;  ///< A gain map or a video that XMP may speak of is gone.

  [[nodiscard]] bool hides_location() const { return strip != Strip::nothing; }
};

/// Why a part goes that is not known to be free of one.
constexpr std::string_view may_hold_location = "a location could be hidden there";

using MetadataBlock = std::span<char>;

/// `exif` may start with JPEG's name for it. Maker notes go with the location: their formats are
/// private, and several hold one.
void edit_exif(MetadataBlock exif, const MetadataEdit& edit);
void edit_xmp(MetadataBlock xmp, const MetadataEdit& edit);
/// Photoshop's resources, which hold IPTC, and copies of the EXIF and the XMP.
void edit_resources(MetadataBlock resources, const MetadataEdit& edit);
/// Clears the metadata of a thumbnail.
void clear_jpeg_metadata(MetadataBlock jpeg);

// For a TIFF's tags, which are EXIF's.
bool is_outdated_tag(unsigned tag, const MetadataEdit& edit);
/// Whether its value is XMP, IPTC or Photoshop's resources.
bool holds_block(unsigned tag);
void edit_tag_value(unsigned tag, MetadataBlock value, const MetadataEdit& edit);
/// What the tag must now say, if it gives the size or the orientation.
std::optional<unsigned> new_number_for(unsigned tag, const MetadataEdit& edit);

/// The same two for an XMP property, or a PNG's text, such as `exif:GPSLatitude`.
bool is_outdated_property(std::string_view name, const MetadataEdit& edit);
std::optional<unsigned> new_number_for(std::string_view name, const MetadataEdit& edit);

}  // namespace cudakit
