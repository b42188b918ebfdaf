// HEIC and AVIF, which are only read.
#include "image/format.hpp"
#include "image/formats/optional_formats.hpp"

#include <cmath>

#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "image/conversion.hpp"
#include "image/formats/heif/coded_image.hpp"
#include "image/metadata/orientation.hpp"

namespace cudakit::heif {
namespace {

/// The block starts with the distance to the TIFF header. Empty if that is not there.
std::string exif_in(std::string_view block) {
  if (block.size() < 4) return "";
  const std::size_t start = 4 + std::size_t{read_big(bytes_of(block), 0, 4)};
  std::string exif(without_exif_name(block.substr(start < block.size() ? start : 0)));
  if (!exif.starts_with("II") && !exif.starts_with("MM")) return "";
  mark_upright(exif);  // The boxes decide how it is turned, and the pixels have been.
  return exif;
}

/// What no conversion carries over.
std::vector<std::string> name_other_items(const Container& container) {
  const ItemId primary = container.primary();
  const std::size_t thumbnails = container.referring_to(primary, "thmb").size();
  const std::size_t auxiliary =
      container.referring_to(primary, "auxl").size() - (container.alpha_of(primary) ? 1 : 0);
  std::vector<std::string> names;
  for (const ItemId block : container.referring_to(primary, "cdsc")) {
    const std::string_view type = container.items().at(block).type;
    if (type == "mime") names.emplace_back("XMP");
    if (type != "mime" && type != "Exif")
      names.push_back(fmt::format("metadata of type '{}'", printable(type)));
  }
  const auto add = [&](std::size_t count, std::string_view noun) {
    if (count > 0) names.push_back(counted(count, noun));
  };
  add(container.count_other_images(), "other image");
  add(thumbnails, "thumbnail");
  add(auxiliary, "gain map or other auxiliary image");
  return names;
}

struct Crop {
  std::uint32_t left;
  std::uint32_t top;
  ImageShape shape;
};

/// A `clap` box has four fractions: the width, the height, and the offsets of their centre.
Crop crop_of(Bytes clap, ImageShape whole) {
  if (clap.size() < 32) fail("the file is damaged: its crop is cut short");
  const auto fraction = [&](std::size_t k) {
    return static_cast<std::int32_t>(read_big(clap, 8 * k, 4)) /
           static_cast<double>(read_big(clap, 8 * k + 4, 4));
  };
  const auto side = [&](std::size_t axis, double length) {
    const double size = std::round(fraction(axis));
    const double start = std::floor(fraction(2 + axis) + (length - size) / 2);
    const double first = std::max(start, 0.0);
    const double end = std::min(start + size, length);
    if (!std::isfinite(start) || end <= first) fail("the file is damaged: its crop is empty");
    return std::pair(static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(end - first));
  };
  const auto [left, width] = side(0, whole.width);
  const auto [top, height] = side(1, whole.height);
  return {left, top, {width, height, whole.channels}};
}

/// An `irot` or `imir` box, as EXIF's orientation; `upright` for any other.
unsigned orientation_of(const Box& box) {
  constexpr std::array<unsigned, 4> anticlockwise{upright, 8, 3, 6};
  constexpr std::array<unsigned, 2> mirrored{4, 2};
  if (box.type == "irot" && !box.data.empty()) return anticlockwise[box.data[0] % 4];
  return box.type == "imir" && !box.data.empty() ? mirrored[box.data[0] % 2] : upright;
}

ImageShape shown_shape(ImageShape shape, const std::vector<Box>& properties) {
  for (const Box& box : properties) {
    if (box.type == "clap") shape = crop_of(box.data, shape).shape;
    if (swaps_sides(orientation_of(box))) std::swap(shape.width, shape.height);
  }
  return shape;
}

Pixels as_shown(Pixels pixels, const std::vector<Box>& properties) {
  for (const Box& box : properties) {
    if (orientation_of(box) != upright) pixels = turned_upright(pixels, orientation_of(box));
    if (box.type != "clap") continue;
    const Crop crop = crop_of(box.data, pixels.shape);
    Pixels part = Pixels::allocate(crop.shape, pixels.depth);
    for (std::size_t y = 0; y < crop.shape.height; ++y)
      std::copy_n(pixels.row(crop.top + y) + crop.left * pixels.pixel_bytes(), part.row_bytes(),
                  part.row(y));
    pixels = std::move(part);
  }
  return pixels;
}

/// Alpha may be coded at another size, and is then stretched over the image.
Pixels with_alpha(const Pixels& colours, const Pixels& alpha) {
  const auto [width, height, channels] = colours.shape;
  Pixels pixels = Pixels::allocate({width, height, channels + 1}, colours.depth);
  for (std::size_t y = 0; y < height; ++y) {
    const std::uint8_t* alphas = alpha.row(y * alpha.shape.height / height);
    std::uint8_t* to = pixels.row(y);
    for (std::size_t x = 0; x < width; ++x) {
      to = std::copy_n(colours.row(y) + x * colours.pixel_bytes(), colours.pixel_bytes(), to);
      to = std::copy_n(alphas + x * alpha.shape.width / width * alpha.sample_bytes(),
                       alpha.sample_bytes(), to);
    }
  }
  return pixels;
}

Container still_image(const ImageFormat& format, Bytes file) {
  Container container(file);
  if (container.is_sequence()) fail("an animated {} is not supported", format.name);
  return container;
}

class File final : public ImageFile {
 public:
  File(const ImageFormat& its_format, Bytes file)
      : ImageFile(its_format, file),
        container_(still_image(format, file)),
        image_(container_, container_.primary()),
        alpha_(container_.alpha_of(container_.primary())) {
    info_ = {.shape = shown_shape(image_.shape(), container_.properties_of(container_.primary())),
             .depth = image_.depth(),
             .pixels_in_all_parts = container_.pixels_in_tiles_of(container_.primary())};
    info_.shape.channels += alpha_ ? 1 : 0;
    for (const ImageShape size : container_.sizes())
      info_.largest_part = std::ranges::max(info_.largest_part, size, {}, area_of);
  }

  [[nodiscard]] ImageInfo info() const override { return info_; }

  [[nodiscard]] double working_copies(const ImageJob& /*job*/) const override {
    // The codec's planes, libheif's copy, that in RGB, ours, and that turned; all before cropping.
    return 5 * std::max(1.0, static_cast<double>(area_of(info_.largest_part)) / info_.pixels());
  }

  [[nodiscard]] Metadata metadata() const override {
    const std::string block = image_.exif();
    Metadata metadata{.exif = exif_in(block), .others = name_other_items(container_)};
    if (!block.empty() && metadata.exif.empty()) metadata.others.emplace_back("EXIF (damaged)");
    const ItemId primary = container_.primary();
    for (const ItemId item : {container_.first_coded(primary), primary}) {
      for (const std::string_view kind : {"rICC", "prof"}) {
        if (const auto profile = container_.property(item, "colr", kind))
          metadata.icc_profile = text_of(profile->subspan(kind.size()));
      }
    }
    if (!metadata.icc_profile.empty()) return metadata;
    // The decoded samples have the full range, and code 0 is reserved: writers mean none by it.
    const ColourSpace coded = image_.colour_space().value_or(ColourSpace());
    metadata.colour_space = {coded.primaries == 0 ? ColourSpace::unspecified : coded.primaries,
                             coded.transfer == 0 ? ColourSpace::unspecified : coded.transfer};
    return metadata;
  }

  [[nodiscard]] Rope brighten(const ImageJob& /*job*/) const override { refuse_to_write(format); }

  [[nodiscard]] Picture decode(const ImageJob& job) const override {
    const unsigned depth = info_.depth > 8 ? 16 : 8;
    const std::vector<Box> turns = container_.properties_of(container_.primary());
    Pixels colours = image_.decode(depth, job);
    if (!alpha_) return {as_shown(std::move(colours), turns)};
    Pixels alpha = CodedImage(container_, *alpha_).decode_alpha(depth, job);
    // Older encoders crop and turn the colours' item alone, and mean the alpha to go with it.
    const std::vector<Box> own = container_.properties_of(*alpha_);
    const bool has_its_own = std::ranges::any_of(
        own, [](const Box& box) { return box.type == "clap" || orientation_of(box) != upright; });
    Pixels pixels = has_its_own ? with_alpha(as_shown(std::move(colours), turns),
                                             as_shown(std::move(alpha), own))
                                : as_shown(with_alpha(colours, alpha), turns);
    if (!container_.referring_to(*alpha_, "prem").empty()) pixels.unmultiply();
    return {std::move(pixels)};
  }

 private:
  Container container_;
  CodedImage image_;
  std::optional<ItemId> alpha_;
  ImageInfo info_;
};

template <Family family>
bool is_of(Bytes start) {
  return family_of(start) == family;
}

template <const ImageFormat& format>
std::unique_ptr<ImageFile> parse(Bytes file) {
  return std::make_unique<File>(format, file);
}

}  // namespace
}  // namespace cudakit::heif

constinit const cudakit::ImageFormat cudakit::heic_format =
    completed(known_of_heic, heif::is_of<heif::Family::heic>, heif::parse<heic_format>);
constinit const cudakit::ImageFormat cudakit::avif_format =
    completed(known_of_avif, heif::is_of<heif::Family::avif>, heif::parse<avif_format>);
