// Brightening a TIFF's pages, and their reduced copies with them.
#include "image/format.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "base/threads/stage.hpp"
#include "image/tiff/colours.hpp"
#include "image/tiff/convert.hpp"
#include "image/tiff/rewrite.hpp"
#include "image/tiff/tags.hpp"
#include "image/unchanged.hpp"

namespace cudakit::tiff {
namespace {

/// Maps mark the pixels that are no data by a value, which is brightened like any other.
void warn_of_no_data(const Page& page, const ToneTable& table, const ImageJob& job) {
  const std::string_view text = text_of(page.directory->value(no_data_tag));
  const auto value = whole_number<unsigned>(text.substr(0, text.find('\0')));
  const unsigned max = (1U << page.depth) - 1;
  if (!value || *value > max || page.has_palette()) return;
  const bool gains_pixels =
      (*value > 0 && table[*value - 1] == *value) || (*value < max && table[*value + 1] == *value);
  if (table[*value] != *value || gains_pixels)
    job.warn(
        fmt::format("this adjustment changes which pixels have its no-data value, {}", *value));
}

/// A reduced copy gets the adjustment, but is neither measured nor counted.
void brighten_uncounted(Pixels& pixels, const ImageJob& job) {
  const auto counts = job.report.image;
  job.brightener.apply(job.backend, pixels.row(0), pixels.row(0), pixels.shape, pixels.depth,
                       job.report);
  job.report.image = counts;
}

double bytes_of_image(ImageShape shape, unsigned depth) {
  return ImageInfo{shape, depth}.decoded_bytes();
}

class File final : public ImageFile {
 public:
  explicit File(Bytes file) : ImageFile(tiff_format, file), document_(file) {
    const Page& first = document_.pages[0];
    info_ = {.shape = picture_shape(first),
             .depth = picture_depth(first),
             .animated = document_.pages.size() > 1,
             .is_lossy = first.is_lossy()};
    for (const Page& page : document_.pages) allow_for(page);
    for (const Page& page : document_.reduced_copies) allow_for(page);
  }

  [[nodiscard]] ImageInfo info() const override { return info_; }
  [[nodiscard]] double working_copies(const ImageJob& /*job*/) const override {
    return (most_for_a_page_ + output_bytes_) / info_.decoded_bytes();
  }
  [[nodiscard]] Metadata metadata() const override { return read_metadata(document_); }

  [[nodiscard]] Picture decode(const ImageJob& job) const override {
    return {decode_picture(document_.pages[0], job)};
  }

  void for_each_picture(const ImageJob& job,
                        const std::function<void(const Pixels&)>& visit) const override {
    for (const Page& page : document_.pages) visit(decode_picture(page, job));
  }

  [[nodiscard]] Rope brighten(const ImageJob& job) const override {
    Changes changes;
    for (const Page& page : document_.pages) brighten_page(page, true, changes, job);
    if (changes.empty()) return as_it_is(bytes);
    for (const Page& page : document_.reduced_copies) brighten_page(page, false, changes, job);
    const Page& changed = *changes.begin()->first;
    warn_of_no_data(changed, job.brightener.table(picture_depth(changed)), job);
    const Stage stage("assemble", job.report.timing_ms.write);
    return rewrite(document_, std::move(changes), job);
  }

 private:
  void allow_for(const Page& page) {
    info_.largest_part =
        std::ranges::max({info_.largest_part, page.stored, page.segment}, {}, area_of);
    const double stored = bytes_of_image(page.stored, page.depth);
    const double segment = bytes_of_image(page.segment, page.depth);
    const double picture =
        stores_picture(page) ? 0 : bytes_of_image(picture_shape(page), picture_depth(page));
    // One segment is cut out, and libtiff has a buffer as large.
    most_for_a_page_ = std::max(most_for_a_page_, stored + picture + 2 * segment);
    output_bytes_ += segment * static_cast<double>(page.segments.size());
  }

  [[nodiscard]] Pixels decode_picture(const Page& page, const ImageJob& job) const {
    Pixels stored = decode_segments(page, bytes, job.pool);
    if (stores_picture(page)) return stored;
    return picture_of(stored, page);
  }

  void brighten_page(const Page& page, bool counts, Changes& changes, const ImageJob& job) const {
    Timing& ms = job.report.timing_ms;
    Pixels stored =
        timed("decode", ms.read, [&] { return decode_segments(page, bytes, job.pool); });
    Pixels shown = stores_picture(page) ? Pixels{} : picture_of(stored, page);
    Pixels& picture = stores_picture(page) ? stored : shown;
    const bool is_changed =
        (page.is_lossy() && job.encoding.quality) || needs_encoding(picture, job);
    counts ? job.brighten(picture) : brighten_uncounted(picture, job);
    if (!is_changed) return;

    const Stage stage("encode", ms.write);
    if (page.has_palette()) {
      changes[&page].palette = toned_palette(page, job.brightener.table(picture.depth));
      return;
    }
    if (!stores_picture(page)) store_picture(shown, stored, page);
    changes[&page].segments = encode_segments(std::move(stored), page, document_.tree.dialect, job);
  }

  Document document_;
  ImageInfo info_;
  double most_for_a_page_ = 0;
  double output_bytes_ = 0;
};

}  // namespace
}  // namespace cudakit::tiff

const cudakit::ImageFormat cudakit::tiff_format{.name = "TIFF",
                                                .extensions = {".tif", ".tiff"},
                                                .holds_alpha = true,
                                                .holds_16_bits = true,
                                                .holds_metadata = true,
                                                .in_folders_by_default = false,
                                                .recognises = tiff::is_tiff,
                                                .parse = parse_as<tiff::File>,
                                                .encode = tiff::encode_picture};
