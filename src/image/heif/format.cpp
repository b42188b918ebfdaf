// HEIC and AVIF, which are only read.
#include "image/format.hpp"

#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "image/conversion.hpp"
#include "image/heif/colour_codes.hpp"
#include "image/heif/primary_image.hpp"
#include "image/orientation.hpp"
#include "image/transfer_curve.hpp"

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

void add_blocks(Metadata& metadata, const heif_image_handle* handle) {
  const Library& call = libheif();
  const int count = call.heif_image_handle_get_number_of_metadata_blocks(handle, nullptr);
  std::vector<heif_item_id> ids(count);
  call.heif_image_handle_get_list_of_metadata_block_IDs(handle, nullptr, ids.data(), count);
  for (const heif_item_id id : ids) {
    const std::string_view type = call.heif_image_handle_get_metadata_type(handle, id);
    const std::string_view content = call.heif_image_handle_get_metadata_content_type(handle, id);
    if (type == "Exif" && metadata.exif.empty()) {
      std::string block(call.heif_image_handle_get_metadata_size(handle, id), '\0');
      check(call.heif_image_handle_get_metadata(handle, id, block.data()));
      metadata.exif = exif_in(block);
      if (metadata.exif.empty()) metadata.others.emplace_back("EXIF (damaged)");
    } else if (content == "application/rdf+xml") {
      metadata.others.emplace_back("XMP");
    } else {
      metadata.others.push_back(fmt::format("metadata of type '{}'", printable(type)));
    }
  }
}

void add_colours(Metadata& metadata, const heif_image_handle* handle, bool is_grey) {
  const Library& call = libheif();
  std::string& profile = metadata.icc_profile;
  profile.resize(call.heif_image_handle_get_raw_color_profile_size(handle));
  if (!profile.empty()) {
    check(call.heif_image_handle_get_raw_color_profile(handle, profile.data()));
    metadata.other_curve = other_curve_of_profile(bytes_of(profile));
    if (is_grey && !is_grey_profile(bytes_of(profile))) {
      profile.clear();
      metadata.others.emplace_back("the ICC profile (for colour, in a grey image)");
    }
    return;
  }
  heif_color_profile_nclx* found = nullptr;
  const heif_error error = call.heif_image_handle_get_nclx_color_profile(handle, &found);
  if (error.code == heif_error_Color_profile_does_not_exist) return;
  if (error.code != heif_error_Ok) {
    metadata.others.emplace_back("its colour codes (unknown ones)");
    return;
  }
  const Owned<heif_color_profile_nclx> codes(found, call.heif_nclx_color_profile_free);
  if (is_srgb(*codes)) return;
  const unsigned transfer = codes->transfer_characteristics;
  metadata.other_curve = other_curve_of_code("its nclx box", transfer);
  profile = profile_for(*codes, is_grey);
  if (profile.empty()) {
    metadata.others.push_back(fmt::format("its colour codes (primaries {}, transfer function {})",
                                          static_cast<unsigned>(codes->color_primaries), transfer));
  } else if (is_hdr(*codes)) {
    metadata.others.emplace_back(
        "the HDR highlights (in viewers that ignore a profile's cicp tag)");
  }
}

void add_other_images(Metadata& metadata, const PrimaryImage& image) {
  const Library& call = libheif();
  const auto add = [&](int count, std::string_view noun) {
    if (count > 0) metadata.others.push_back(counted(count, noun));
  };
  add(call.heif_context_get_number_of_top_level_images(image.context()) - 1, "other image");
  add(call.heif_image_handle_get_number_of_thumbnails(image.handle()), "thumbnail");
  add(call.heif_image_handle_has_depth_image(image.handle()), "depth map");
  add(call.heif_image_handle_get_number_of_auxiliary_images(
          image.handle(),
          LIBHEIF_AUX_IMAGE_FILTER_OMIT_ALPHA | LIBHEIF_AUX_IMAGE_FILTER_OMIT_DEPTH),
      "gain map or other auxiliary image");
}

Survey survey_still(const ImageFormat& format, Bytes file) {
  Survey survey = survey_boxes(file);
  if (survey.is_sequence) fail("an animated {} is not supported", format.name);
  return survey;
}

class File final : public ImageFile {
 public:
  File(const ImageFormat& its_format, Bytes file)
      : ImageFile(its_format, file), survey_(survey_still(format, file)), image_(file, survey_) {}

  [[nodiscard]] ImageInfo info() const override {
    return {.shape = image_.shape(), .depth = image_.depth(), .largest_part = survey_.largest};
  }

  [[nodiscard]] double working_copies(const ImageJob& /*job*/) const override {
    // The codec's planes, libheif's copy, that in RGB, that turned, and ours; all before cropping.
    return 5 * std::max(1.0, static_cast<double>(area_of(survey_.largest)) / info().pixels());
  }

  [[nodiscard]] Metadata metadata() const override {
    Metadata metadata;
    add_blocks(metadata, image_.handle());
    add_colours(metadata, image_.handle(), survey_.is_grey);
    add_other_images(metadata, image_);
    return metadata;
  }

  [[nodiscard]] Rope brighten(const ImageJob& /*job*/) const override { refuse_to_write(format); }
  [[nodiscard]] Picture decode(const ImageJob& job) const override { return {image_.decode(job)}; }

 private:
  Survey survey_;
  PrimaryImage image_;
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

const cudakit::ImageFormat cudakit::heic_format{.name = "HEIC",
                                                .extensions = {".heic", ".heif", ".hif"},
                                                .is_lossy = true,
                                                .in_folders_by_default = false,
                                                .recognises = heif::is_of<heif::Family::heic>,
                                                .parse = heif::parse<heic_format>,
                                                .encode = nullptr};

const cudakit::ImageFormat cudakit::avif_format{.name = "AVIF",
                                                .extensions = {".avif"},
                                                .is_lossy = true,
                                                .in_folders_by_default = false,
                                                .recognises = heif::is_of<heif::Family::avif>,
                                                .parse = heif::parse<avif_format>,
                                                .encode = nullptr};
