// The table of image formats, and what a parsed file of any of them can do.
#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "base/rope.hpp"
#include "image/device_codec.hpp"
#include "image/metadata/editing.hpp"
#include "image/metadata/metadata.hpp"

namespace cudakit {

/// What a header claims.
struct ImageInfo {
  ImageShape shape{};
  unsigned depth = 8;
  bool animated = false;     ///< It has several frames or pages.
  bool lacks_end = false;    ///< Only decoding it shows whether it is whole.
  bool is_lossy = false;     ///< This file is, though its format need not be.
  bool has_mask = false;     ///< It has transparency that decode() does not give.
  bool has_palette = false;  ///< Of a format that cannot keep its form with one.
  /// The largest page or tile, which may be larger than `shape`.
  ImageShape largest_part{};
  std::uint64_t pixels_in_all_parts = 0;  ///< Where it may have several frames or pages.
  Bytes trailer{};                        ///< The end of the file, where nothing in it points.

  [[nodiscard]] double pixels() const { return 1.0 * shape.width * shape.height; }
  [[nodiscard]] double decoded_bytes() const {
    return pixels() * shape.channels * (depth > 8 ? 2 : 1);
  }
};

struct ImageFormat;

/// A file whose structure has been parsed, and none of its pixels. It refers to the file's bytes.
class ImageFile {
 public:
  ImageFile(const ImageFormat& its_format, Bytes contents) : format(its_format), bytes(contents) {}
  virtual ~ImageFile() = default;

  [[nodiscard]] virtual ImageInfo info() const = 0;
  /// How many times `decoded_bytes()` brighten() holds at once.
  [[nodiscard]] virtual double working_copies(const ImageJob& /*job*/) const { return 2; }
  [[nodiscard]] virtual Metadata metadata() const = 0;
  /// To the same format, keeping all else. The result may refer to the file's bytes. Its metadata
  /// is still to be edited, if the job strips any or reshapes the image.
  [[nodiscard]] virtual Rope brighten(const ImageJob& job) const = 0;
  /// Whether brighten() can do all that the job asks. Otherwise a conversion to this format does.
  [[nodiscard]] virtual bool can_keep_form(const ImageJob& /*job*/) const { return true; }
  [[nodiscard]] virtual Picture decode(const ImageJob& job) const = 0;

  using Visitor = std::function<void(Pixels)>;
  /// Visits all the pixels that count for the image's brightness: each frame or page as it is
  /// stored.
  virtual void for_each_picture(const ImageJob& job, const Visitor& visit) const {
    visit(decode(job).pixels);
  }
  /// The same, but each frame of an animation is whole, as it is shown.
  virtual void for_each_view(const ImageJob& job, const Visitor& visit) const {
    for_each_picture(job, visit);
  }
  [[nodiscard]] virtual ImageSurvey survey(const ImageJob& job) const;
  /// Has the job's brightener learn whatever it still awaits. Returns the histogram of the result,
  /// if that had to be counted.
  Histogram measure(const ImageJob& job) const;
  /// Whether brighten() sees all of the pixels before it needs a tone. Otherwise choosing one takes
  /// a decoding of its own.
  [[nodiscard]] virtual bool measures_as_it_brightens() const { return !info().animated; }
  [[nodiscard]] Delivery delivery(const ImageJob& job) const;

  /// Only asked if the format has a device codec. Gives a decoder; with the shape of a `rewritten`
  /// image, also an encoder that codes it as the file was.
  [[nodiscard]] virtual DeviceImage offer(const ImageJob& /*job*/,
                                          std::optional<ImageShape> /*rewritten*/) const {
    return {};
  }

  const ImageFormat& format;
  const Bytes bytes;
};

struct ImageFormat {
  std::string_view name;
  std::array<std::string_view, 4> extensions;
  bool holds_alpha = false;
  bool holds_16_bits = false;
  bool holds_metadata = false;
  bool holds_colour = true;
  bool is_lossy = false;
  bool holds_grey = true;
  bool is_shown_turned = true;  ///< Viewers heed the orientation in its EXIF.
  std::size_t largest_exif = INT32_MAX;
  std::size_t largest_icc_profile = INT32_MAX;

  /// Looks at no more than `recognition_bytes`.
  bool (*recognises)(Bytes file) = nullptr;
  /// Fails if the header claims more than the file could hold. Allocates nothing large.
  std::unique_ptr<ImageFile> (*parse)(Bytes file) = nullptr;
  /// Null for a format that is only read.
  Rope (*encode)(Picture picture, const ImageJob& job) = nullptr;
  const DeviceCodec* device_codec = nullptr;
  /// The result may refer to the file's bytes. Null for a format that is only read.
  Rope (*edit_metadata)(Bytes file, const MetadataEdit& edit, const ImageJob& job) = nullptr;
  /// Where the file that starts a stream ends; nothing until enough has come. `scanned` starts at
  /// 0, and keeps the place between calls. Null for a format that does not come as frames.
  std::optional<std::size_t> (*find_end)(Bytes stream, std::size_t& scanned) = nullptr;
};

template <class File>
std::unique_ptr<ImageFile> parse_as(Bytes file) {
  return std::make_unique<File>(file);
}

extern const ImageFormat png_format;
extern const ImageFormat jpeg_format;
extern const ImageFormat pnm_format;
extern const ImageFormat bmp_format;
extern const ImageFormat tga_format;
extern const ImageFormat tiff_format;
extern const ImageFormat webp_format;
extern const ImageFormat heic_format;
extern const ImageFormat avif_format;
/// PNM under the name .pgm, which promises grey. Only ever a target.
extern const ImageFormat pgm_format;

std::span<const ImageFormat* const> image_formats();

/// Otherwise almost any bytes may pass for its header.
inline bool has_signature(const ImageFormat& format) {
  return &format != &tga_format;
}

/// By the extension; null if that is no format's.
const ImageFormat* format_named_by(std::string_view path);

/// By its name or an extension, in any letter case; null if that is no format's.
const ImageFormat* format_called(std::string_view name);

/// The same, but it fails unless that format can be written.
const ImageFormat& target_called(const std::string& name);

constexpr std::size_t recognition_bytes = 4096;

/// As format_named_by(), but it refuses the name of a format that cannot be written.
const ImageFormat* target_format(const std::string& output);

/// By the contents, of which the first `recognition_bytes` are enough. Fails if they are no
/// format's.
const ImageFormat& format_of(Bytes file);

/// Holds the header's claims to `max_pixels`, and refuses several files that are joined end to end.
std::unique_ptr<ImageFile> parse_image(Bytes file, std::uint64_t max_pixels);

}  // namespace cudakit
