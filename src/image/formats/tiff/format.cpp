// Brightening a TIFF's pages, and their reduced copies with them.
#include "image/format.hpp"

#include <algorithm>
#include <cmath>

#include "base/text/text.hpp"
#include "base/threads/stage.hpp"
#include "image/formats/jpeg/thumbnail.hpp"
#include "image/formats/tiff/colours.hpp"
#include "image/formats/tiff/convert.hpp"
#include "image/formats/tiff/no_data.hpp"
#include "image/formats/tiff/rewrite.hpp"
#include "image/pixels/unchanged.hpp"

namespace cudakit::tiff {
namespace {

/// Viewers scale by the least and the greatest sample, and Photoshop keeps a thumbnail. Each new
/// field has the size of the old.
std::vector<Field> toned_fields(const Page& page, const ImageJob& job) {
  std::vector<Field> fields;
  if (const Field* field = page.directory->find(TIFFTAG_PHOTOSHOP)) {
    fields.push_back(Field::of_bytes(field->tag, field->type,
                                     jpeg::with_resource_brightened(field->value, job),
                                     field->dialect));
  }
  const ToneTable& table = job.brightener.table(picture_depth(page));
  if (page.has_palette()) fields.push_back(toned_palette(page, table));
  for (const unsigned tag : {TIFFTAG_MINSAMPLEVALUE, TIFFTAG_MAXSAMPLEVALUE,
                             TIFFTAG_SMINSAMPLEVALUE, TIFFTAG_SMAXSAMPLEVALUE}) {
    const Field* field = page.directory->find(tag);
    if (field == nullptr || field->type != TIFF_SHORT || !stores_picture(page)) continue;
    std::vector<std::uint64_t> numbers;
    const unsigned max = (1U << page.depth) - 1;
    for (std::size_t k = 0; k < field->count(); ++k) {
      const auto old = static_cast<unsigned>(field->number(k));
      // Most writers give the ends of the range, and mean no statistic by them.
      numbers.push_back(k >= page.colours() || old == 0 || old >= max ? old : table[old]);
    }
    fields.push_back(Field::of_numbers(tag, TIFF_SHORT, numbers, field->dialect));
  }
  return fields;
}

/// Under a faint alpha, premultiplied colours have few levels.
void warn_of_rounding(const Pixels& meant, const Pixels& kept, const ImageJob& job) {
  const double brightness = job.count(kept).summary().brightness;
  if (std::abs(brightness - job.count(meant).summary().brightness) > 0.5)
    job.warn(fmt::format("its colours are premultiplied, which rounds its brightness to {:.1f}",
                         brightness));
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
             .is_lossy = first.is_lossy(),
             .has_mask = !document_.masks.empty(),
             .trailer = document_.trailer};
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
    for (const Page& page : document_.pages) {
      const std::optional<unsigned> no_data = no_data_value(page);
      if (!no_data) {
        visit(decode_picture(page, job));
        continue;
      }
      const Pixels stored = decode_segments(page, bytes, job.pool);
      visit(with_no_data_hidden(picture_of(stored, page), stored, page, *no_data));
    }
  }
  [[nodiscard]] bool measures_as_it_brightens() const override {
    return !info_.animated && !no_data_value(document_.pages[0]);
  }

  [[nodiscard]] Rope brighten(const ImageJob& job) const override {
    Changes changes;
    for (const Page& page : document_.pages) brighten_page(page, true, changes, job);
    if (changes.empty()) return as_it_is(bytes);
    for (const Page& page : document_.reduced_copies) brighten_page(page, false, changes, job);
    const Stage stage("assemble", job.report.timing_ms.write);
    return rewrite(document_, std::move(changes), job);
  }

 private:
  void allow_for(const Page& page) {
    info_.largest_part =
        std::ranges::max({info_.largest_part, page.stored, page.segment}, {}, area_of);
    info_.pixels_in_all_parts += area_of(page.segment) * page.segments_in_plane();
    const double stored = bytes_of_image(page.stored, page.depth) * (no_data_of(page) ? 4 : 1);
    const double segment = bytes_of_image(page.segment, page.depth);
    const double picture =
        stores_picture(page) ? 0 : bytes_of_image(picture_shape(page), picture_depth(page));
    // One segment is cut out, and libtiff has a buffer as large.
    most_for_a_page_ = std::max(most_for_a_page_, stored + picture + 2 * segment);
    output_bytes_ += segment * static_cast<double>(page.segments.size());
  }

  /// GDAL gives the value on the full image alone, and means it for the overviews too.
  [[nodiscard]] std::optional<unsigned> no_data_of(const Page& page) const {
    const Page& first = document_.pages[0];
    const bool inherits = page.is_reduced && page.depth == first.depth && !page.has_palette();
    return no_data_value(page) || !inherits ? no_data_value(page) : no_data_value(first);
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
    const std::optional<unsigned> no_data = no_data_of(page);
    const Pixels before{stored.shape, stored.depth,
                        no_data ? Buffer::copy_of(stored.samples.span()) : Buffer()};
    Pixels shown = stores_picture(page) ? Pixels{} : picture_of(stored, page);
    Pixels& picture = stores_picture(page) ? stored : shown;
    const bool is_changed =
        (page.is_lossy() && job.encoding.quality) || needs_encoding(picture, job);
    counts ? job.brighten(picture) : brighten_uncounted(picture, job);
    if (!is_changed) return;

    const Stage stage("encode", ms.write);
    changes[&page].fields = toned_fields(page, job);
    if (page.has_palette()) return;
    if (!stores_picture(page)) store_picture(shown, stored, page);
    if (no_data) keep_no_data(before, stored, page, *no_data);
    if (counts && page.alpha == Alpha::premultiplied && job.brightener.measures())
      warn_of_rounding(shown, picture_of(stored, page), job);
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
                                                .recognises = tiff::is_tiff,
                                                .parse = parse_as<tiff::File>,
                                                .encode = tiff::encode_picture};
