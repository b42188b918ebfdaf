#include "image/format.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "image/formats/foreign_formats.hpp"
#include "image/metadata/orientation.hpp"
#include "image/pixels/choosing/metering.hpp"

namespace cudakit {
namespace {

// TGA has no signature, so it is tried last.
constexpr std::array formats{&png_format,  &jpeg_format, &pnm_format,  &bmp_format, &tiff_format,
                             &webp_format, &heic_format, &avif_format, &tga_format};

/// Only the first of several joined images would be brightened.
void refuse_further_image(Bytes trailer) {
  trailer =
      trailer.subspan(std::min(text_of(trailer).find_first_not_of("\0\r\n", 0, 3), trailer.size()));
  const Bytes start = trailer.first(std::min(trailer.size(), recognition_bytes));
  for (const ImageFormat* format : formats) {
    if (start.size() < 16 || !has_signature(*format) || !format->recognises(start)) continue;
    fail(
        "a second image ({}) follows the first; several frames can only go from stdin (-) to "
        "@output -, with no @stats or @preview",
        format->name);
  }
}

}  // namespace

ImageSurvey ImageFile::survey(const ImageJob& job) const {
  ImageSurvey whole;
  if (!info().animated) {
    for_each_picture(job, [&](const Pixels& picture) { whole = job.survey(picture); });
    return whole;
  }
  for_each_picture(job, [&](const Pixels& part) { whole.histogram.merge(job.count(part)); });
  if (!job.brightener.needs_miniature()) return whole;
  // An animation's frames share one map of surroundings, and so do not flicker.
  whole.is_one_scene = &format != &tiff_format;
  unsigned views = 0;
  for_each_view(job, [&](const Pixels& view) {
    pool_miniature(whole.miniature, miniature_of(view, job.worker()), ++views);
  });
  return whole;
}

Histogram ImageFile::measure(const ImageJob& job) const {
  Brightener& brightener = job.brightener;
  const bool is_one_pass = !info().animated && brightener.may_need_stages(3);
  if (brightener.awaits_survey() && !is_one_pass) brightener.learn(survey(job), job.pool);
  if (!brightener.awaits_survey() && !brightener.awaits_result()) return {};
  Histogram after;
  Effect effect;
  const auto measure_part = [&](Pixels part) {
    if (brightener.awaits_survey()) brightener.learn(job.survey(part), job.pool);
    if (!brightener.awaits_result()) return;
    effect.add(brightener.apply(part, job.worker()));
    after.merge(job.count(part));
  };
  is_local(brightener.adjustment()) ? for_each_view(job, measure_part)
                                    : for_each_picture(job, measure_part);
  if (brightener.awaits_result()) brightener.learn_result(after, effect.clipped);
  return after;
}

Delivery ImageFile::delivery(const ImageJob& job) const {
  return job.delivery(job.turns_upright() ? orientation_in(bytes_of(metadata().exif)) : upright);
}

std::span<const ImageFormat* const> image_formats() {
  return formats;
}

const ImageFormat* format_named_by(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == pgm_format.extensions[0]) return &pgm_format;
  const auto* found = std::ranges::find_if(formats, [&](const ImageFormat* format) {
    return !extension.empty() && std::ranges::count(format->extensions, extension) > 0;
  });
  return found == formats.end() ? nullptr : *found;
}

const ImageFormat* format_called(std::string_view name) {
  const std::string word = lower_case(name.substr(name.starts_with('.') ? 1 : 0));
  const auto* found = std::ranges::find_if(formats, [&](const ImageFormat* format) {
    return lower_case(format->name) == word ||
           std::ranges::count(format->extensions, "." + word) > 0;
  });
  return found == formats.end() ? nullptr : *found;
}

const ImageFormat& target_called(const std::string& name) {
  const ImageFormat* format = format_called(name);
  if (format == nullptr || format->encode == nullptr)
    fail_usage("@out_format {}: cudakit cannot write that; use png, jpeg, tiff or webp", name);
  return *format;
}

const ImageFormat* target_format(const std::string& output) {
  // Any other extension, such as .tmp, says nothing of a format.
  const std::vector<std::string_view> others = split(
      ".arw .avi .avifs .bin .bz2 .cr2 .cr3 .csv .dcm .dds .dng .eps .exr .fits .gif .gz .h5 .hdr "
      ".htm .html .icns .ico .j2k .jp2 .json .jxl .jxr .mat .mkv .mov .mp4 .nef .npy .npz .orf "
      ".pam .parquet .pbm .pcx .pdf .pfm .pkl .ps .psd .pt .qoi .raf .raw .rgb .rw2 .safetensors "
      ".svg .tar .tsv .txt .webm .xcf .xlsx .xpm .xz .yuv .zip .zst",
      ' ');
  const ImageFormat* named = format_named_by(output);
  if (named != nullptr ? named->encode != nullptr
                       : std::ranges::count(others, extension_of(output)) == 0)
    return named;
  std::vector<std::string> known;
  for (const ImageFormat* format : image_formats()) {
    if (format->encode != nullptr) known.emplace_back(format->extensions[0]);
  }
  fail_usage("@output {}: cudakit cannot write that format; use one of {}", output,
             join(known, ", "));
}

const ImageFormat& format_of(Bytes file) {
  if (file.empty()) fail("the file is empty");
  const Bytes start = file.first(std::min(file.size(), recognition_bytes));
  for (const ImageFormat* format : formats) {
    if (format->recognises(start)) return *format;
  }
  std::vector<std::string> names(formats.size());
  std::ranges::transform(formats, names.begin(), &ImageFormat::name);
  if (const auto name = foreign_format_of(start))
    fail("its format is {}, which is not one that cudakit reads as an image ({})", *name,
         join(names, ", "));
  fail("not an image ({}), or its first bytes are damaged", join(names, ", "));
}

std::unique_ptr<ImageFile> parse_image(Bytes file, std::uint64_t max_pixels) {
  std::unique_ptr<ImageFile> image = format_of(file).parse(file);
  const auto hold_to_limit = [&](std::string_view what, ImageShape shape) {
    if (area_of(shape) > max_pixels) {
      fail("{}{}x{} is over the limit of {} pixels; raise @max_pixels", what, shape.width,
           shape.height, max_pixels);
    }
  };
  const ImageInfo info = image->info();
  hold_to_limit("", info.shape);
  hold_to_limit("a page or tile of ", info.largest_part);
  // A few bytes can describe a frame of any size, and a file can repeat them.
  constexpr std::uint64_t pixels_per_byte = 256;
  if (info.pixels_in_all_parts > max_pixels &&
      info.pixels_in_all_parts - max_pixels > pixels_per_byte * file.size()) {
    fail(
        "its frames or pages have {} pixels in all, over the limit of {} and {} for each byte of "
        "the file; raise @max_pixels",
        info.pixels_in_all_parts, max_pixels, pixels_per_byte);
  }
  refuse_further_image(info.trailer);
  return image;
}

}  // namespace cudakit
