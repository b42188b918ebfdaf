#include "image/format.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "image/foreign_formats.hpp"

namespace cudakit {
namespace {

// TGA has no signature, so it is tried last.
constexpr std::array formats{&png_format,  &jpeg_format, &pnm_format,  &bmp_format, &tiff_format,
                             &webp_format, &heic_format, &avif_format, &tga_format};

}  // namespace

Histogram ImageFile::histogram(const ImageJob& job) const {
  Histogram whole;
  for_each_picture(job, [&](const Pixels& part) { whole.merge(job.count(part)); });
  return whole;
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
  constexpr std::array others{".gif", ".jxl", ".pam", ".pbm", ".pdf", ".psd"};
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
  return image;
}

}  // namespace cudakit
