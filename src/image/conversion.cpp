#include "image/conversion.hpp"

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "base/threads/stage.hpp"
#include "image/formats/jpeg/thumbnail.hpp"
#include "image/formats/stb_codec.hpp"
#include "image/metadata/exif.hpp"
#include "image/metadata/file_curve.hpp"
#include "image/metadata/icc.hpp"
#include "image/metadata/orientation.hpp"

namespace cudakit {
namespace {

bool through_stb(const ImageJob& job) {
  return job.encoding.codec == Codec::stb;
}

Picture decode(const ImageFile& file, const ImageJob& job) {
  // stb_image misreads many files of the simple formats, and cannot read the rest.
  const bool suits_stb = &file.format == &png_format || &file.format == &jpeg_format;
  if (!through_stb(job) || !suits_stb) return file.decode(job);
  if (file.info().lacks_end)
    fail("it has no end marker, and stb_image cannot tell if it is whole; use @codec auto");
  return stb_decode(file.bytes, job);
}

Pixels in_grey(const Pixels& colours, const ImageFormat& target, const ImageJob& job) {
  Pixels greys = Pixels::allocate({colours.shape.width, colours.shape.height, 1}, colours.depth);
  bool had_colour = false;
  for (std::size_t pixel = 0; pixel < colours.count(); ++pixel) {
    const unsigned red = colours.sample(3 * pixel);
    const unsigned green = colours.sample(3 * pixel + 1);
    const unsigned blue = colours.sample(3 * pixel + 2);
    had_colour |= red != green || green != blue;
    greys.set_sample(pixel, (299 * red + 587 * green + 114 * blue + 500) / 1000);
  }
  if (had_colour) {
    job.warn(
        fmt::format("{} holds only grey, so the colour is dropped; a .ppm keeps it", target.name));
  }
  return greys;
}

void report_dropped_alpha(const ImageFormat& target, const ImageJob& job) {
  job.warn(fmt::format("{} has no alpha channel, so the image's, which is all opaque, is dropped",
                       target.name));
}

void fit_pixels(Pixels& pixels, unsigned stored_depth, const ImageFormat& target,
                const ImageJob& job) {
  if (has_alpha(pixels.shape.channels) && !target.holds_alpha) {
    if (!pixels.is_opaque())
      fail("it has transparency, which {} cannot hold; write a .png, or give a @background",
           target.name);
    report_dropped_alpha(target, job);
    pixels = pixels.without_alpha();
  }
  if (pixels.shape.channels == 3 && !target.holds_colour) pixels = in_grey(pixels, target, job);
  if (stored_depth > 8 && (through_stb(job) || !target.holds_16_bits)) {
    job.drop(
        fmt::format("all but 8 of its {} bits a sample", stored_depth),
        fmt::format("{} holds no more", through_stb(job) ? phrase("@codec stb") : target.name));
    if (pixels.depth > 8) pixels = pixels.with_8_bits();
  }
}

/// Every other format says with a profile what its samples mean, and that must suit its channels.
void fit_colours(Metadata& metadata, bool is_grey) {
  std::string& profile = metadata.icc_profile;
  if (const std::optional<ColourSpace>& space = metadata.colour_space) {
    profile = space->is_srgb() ? "" : icc::profile_for(*space, is_grey);
    if (profile.empty() && !space->is_srgb()) {
      fail(
          "no profile can describe its colours (primaries {}, transfer function {}{}), so a "
          "conversion would change them",
          space->primaries, space->transfer, space->is_full_range ? "" : ", in a narrow range");
    }
    if (space->is_hdr())
      metadata.others.emplace_back(
          "the HDR highlights (in viewers that ignore a profile's cicp tag)");
  } else if (!profile.empty() && icc::is_grey(bytes_of(profile)) != is_grey) {
    const auto curve = curve_of(metadata);
    profile = !curve
                  ? ""
                  : icc::profile_for([&](double signal) { return curve->light(signal); }, is_grey);
  }
}

void fit_orientation(Picture& picture, unsigned orientation, const ImageFormat& target,
                     const ImageJob& job) {
  if (orientation == upright || (!picture.exif.empty() && target.is_shown_turned)) return;
  picture.pixels = turned_upright(picture.pixels, orientation);
  job.warn("viewers would find no orientation in the output, so the pixels are turned upright");
  mark_upright(picture.exif);
  unlink_thumbnail(picture.exif);
  if (picture.resolution && swaps_sides(orientation))
    std::swap(picture.resolution->x, picture.resolution->y);
}

/// Returns the names of what the output will lack.
std::vector<std::string> fit_metadata(Picture& picture, Metadata metadata,
                                      const ImageFormat& target, const ImageJob& job) {
  const bool strips_all = job.encoding.strip == Strip::all;
  const bool holds_metadata = target.holds_metadata && !through_stb(job);
  const unsigned orientation =
      job.turns_upright() ? upright : orientation_in(bytes_of(metadata.exif));
  if (strips_all)
    metadata = {.icc_profile = metadata.icc_profile, .colour_space = metadata.colour_space};
  std::vector<std::string> dropped;
  if (holds_metadata) {
    fit_colours(metadata, picture.pixels.shape.channels < 3 && target.holds_grey);
    picture.resolution =
        metadata.resolution ? metadata.resolution : resolution_in(bytes_of(metadata.exif));
  } else {
    if (metadata.colour_space && !metadata.colour_space->is_srgb())
      dropped.emplace_back("the colour space");
    if (metadata.resolution) dropped.emplace_back("the resolution");
  }
  const auto carry = [&](std::string& block, std::string_view name, std::size_t room) {
    if (block.empty()) return std::string();
    if (!holds_metadata) {
      dropped.emplace_back(name);
    } else if (block.size() > room) {
      dropped.push_back(fmt::format("{} ({} bytes, where {} fit)", name, block.size(), room));
    } else {
      return std::move(block);
    }
    return std::string();
  };
  picture.exif = carry(metadata.exif, "EXIF", target.largest_exif);
  picture.icc_profile = carry(metadata.icc_profile, "the ICC profile", target.largest_icc_profile);
  fit_orientation(picture, orientation, target, job);
  picture.exif = jpeg::with_thumbnail_brightened(std::move(picture.exif), target.largest_exif, job);
  dropped.insert(dropped.end(), metadata.others.begin(), metadata.others.end());
  return dropped;
}

void report_dropped(const std::string& dropped, const ImageFile& file, const ImageFormat& target,
                    const ImageJob& job) {
  if (dropped.empty()) return;
  if (through_stb(job)) return job.drop(dropped, phrase("@codec stb keeps no metadata"));
  if (&target == &file.format) return job.drop(dropped, "it is written anew");
  job.warn(fmt::format("converting to {} drops {}", target.name, dropped));
}

/// Fails on a file that is more than one picture.
Picture decode_whole(const ImageFile& file, const ImageJob& job) {
  const ImageInfo info = file.info();
  if (info.animated) {
    fail("{}; write a {}{}",
         &file.format == &tiff_format ? "it has several pages, and would lose all but one"
                                      : "it is animated, and would lose its frames",
         file.format.extensions[0], through_stb(job) ? phrase(", with @codec auto") : "");
  }
  if (info.has_mask)
    fail("it has a transparency mask, which would be lost; write a {}", file.format.extensions[0]);
  Picture picture = timed("decode", job.report.timing_ms.read, [&] { return decode(file, job); });
  picture.was_lossy = file.format.is_lossy || info.is_lossy;
  return picture;
}

/// Takes a brightened picture. Returns the names of what the output will lack.
std::string deliver_and_fit(Picture& picture, const ImageFile& file, const ImageFormat& target,
                            const ImageJob& job) {
  job.deliver(picture.pixels, file.delivery(job));
  const Stage stage("encode", job.report.timing_ms.write);
  fit_pixels(picture.pixels, file.info().depth, target, job);
  return join(fit_metadata(picture, file.metadata(), target, job), ", ");
}

}  // namespace

void refuse_to_write(const ImageFormat& format) {
  fail("cudakit reads {} but cannot write it; give @out_format", format.name);
}

Picture prepare_conversion(const ImageFile& file, const ImageFormat& target, const ImageJob& job) {
  Picture picture = decode_whole(file, job);
  job.brighten(picture.pixels);
  report_dropped(deliver_and_fit(picture, file, target, job), file, target, job);
  return picture;
}

Rope convert(const ImageFile& file, const ImageFormat& target, const ImageJob& job) {
  if (target.encode == nullptr) refuse_to_write(target);
  Picture picture = decode_whole(file, job);
  const bool keeps_pixels = !job.brighten(picture.pixels) && &target == &file.format &&
                            file.info().depth == picture.pixels.depth && !job.encoding.quality &&
                            job.encoding.strip != Strip::all &&
                            !file.delivery(job).changes(picture.pixels.shape);
  const std::string dropped = deliver_and_fit(picture, file, target, job);
  if (keeps_pixels && dropped.empty()) return as_it_is(file.bytes);
  if (&target == &file.format && file.info().has_palette && !through_stb(job)) job.leave_palette();
  report_dropped(dropped, file, target, job);
  const Stage stage("encode", job.report.timing_ms.write);
  return through_stb(job) ? stb_encode(target, std::move(picture), job)
                          : target.encode(std::move(picture), job);
}

bool needs_fitting(const ImageFile& file, const ImageFormat& target) {
  // Without its EXIF, the image may have to be turned.
  return file.info().depth != 8 || file.metadata().exif.size() > target.largest_exif;
}

Rope finish_conversion(const ImageFile& file, const ImageFormat& target, Rope coded,
                       const ImageJob& job) {
  Picture picture{{file.delivery(job).delivered(file.info().shape)}};
  if (unsigned& channels = picture.pixels.shape.channels;
      has_alpha(channels) && !target.holds_alpha) {
    report_dropped_alpha(target, job);
    channels = colour_channels(channels);
  }
  report_dropped(join(fit_metadata(picture, file.metadata(), target, job), ", "), file, target,
                 job);
  return target.device_codec->write_file(picture, std::move(coded), job);
}

}  // namespace cudakit
