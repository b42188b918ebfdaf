// Brightening a TIFF's pages, and their reduced copies with them.
#include "image/format.hpp"
#include "image/formats/optional_formats.hpp"

#include <algorithm>
#include <cmath>

#include "base/text/text.hpp"
#include "base/threads/stage.hpp"
#include "image/formats/jpeg/thumbnail.hpp"
#include "image/formats/tiff/colours.hpp"
#include "image/formats/tiff/convert.hpp"
#include "image/formats/tiff/no_data.hpp"
#include "image/formats/tiff/rewrite.hpp"
#include "image/metadata/orientation.hpp"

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
  const bool is_by_table = is_table(job.brightener.adjustment(), page.colours());
  if (page.has_palette()) {
    Pixels entries = palette_of(page);
    job.brightener.apply(entries, job.worker());
    fields.push_back(palette_field(entries, page));
  }
  for (const unsigned tag : {TIFFTAG_MINSAMPLEVALUE, TIFFTAG_MAXSAMPLEVALUE,
                             TIFFTAG_SMINSAMPLEVALUE, TIFFTAG_SMAXSAMPLEVALUE}) {
    const Field* field = page.directory->find(tag);
    if (field == nullptr || field->type != TIFF_SHORT || !stores_picture(page)) continue;
    std::vector<std::uint64_t> numbers;
    const unsigned max = (1U << page.depth) - 1;
    for (std::size_t k = 0; k < field->count(); ++k) {
      const auto old = static_cast<unsigned>(field->number(k));
      // Most writers give the ends of the range, and mean no statistic by them.
      const bool is_least = tag == TIFFTAG_MINSAMPLEVALUE || tag == TIFFTAG_SMINSAMPLEVALUE;
      const unsigned toned = is_by_table ? table[std::min(old, max)] : is_least ? 0 : max;
      numbers.push_back(k >= page.colours() || old == 0 || old >= max ? old : toned);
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

unsigned orientation_of(const Page& page) {
  const std::uint64_t orientation = page.directory->number(TIFFTAG_ORIENTATION, upright);
  return orientation >= 1 && orientation <= 8 ? static_cast<unsigned>(orientation) : upright;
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

  void for_each_picture(const ImageJob& job, const Visitor& visit) const override {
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
    return !info_.animated && !no_data_value(document_.pages[0]) &&
           !document_.pages[0].has_palette();
  }

  /// A grey image on a coloured background needs another profile.
  [[nodiscard]] bool can_keep_form(const ImageJob& job) const override {
    return info_.shape.channels >= 3 || job.delivery(upright).flattened(info_.shape).channels < 3 ||
           document_.pages[0].directory->find(TIFFTAG_ICCPROFILE) == nullptr;
  }

  [[nodiscard]] Rope brighten(const ImageJob& job) const override {
    const auto needs_new_form = [&](const Page& page) {
      return job.delivery(orientation_of(page)).changes(picture_shape(page)) ||
             (page.has_palette() && is_local(job.brightener.adjustment()));
    };
    if (std::ranges::any_of(document_.pages, needs_new_form)) return redraw(job);
    Changes changes;
    for (const Page& page : document_.pages) brighten_page(page, true, changes, job);
    if (changes.empty()) return as_it_is(bytes);
    for (const Page& page : document_.reduced_copies) {
      if (page.has_palette() && is_local(job.brightener.adjustment())) return redraw(job);
      brighten_page(page, false, changes, job);
    }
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
    // A reduced copy gets the adjustment, but is neither measured nor counted.
    const bool is_changed =
        counts ? job.brighten(picture)
               : job.brightener.apply(picture, job.worker(), Role::thumbnail).changed;
    if (!is_changed && !(page.is_lossy() && job.encoding.quality)) return;

    const Stage stage("encode", ms.write);
    changes[&page].fields = toned_fields(page, job);
    if (page.has_palette()) return;
    if (!stores_picture(page)) store_picture(shown, stored, page);
    if (no_data) keep_no_data(before, stored, page, *no_data);
    if (counts && page.alpha == Alpha::premultiplied && job.brightener.measures())
      warn_of_rounding(shown, picture_of(stored, page), job);
    changes[&page].segments = encode_segments(std::move(stored), page, document_.tree.dialect, job);
  }

  /// Writes each page anew, with the tags that still hold.
  [[nodiscard]] Rope redraw(const ImageJob& job) const {
    job.report.image.reset();
    return redraw_pages(document_, job, [&](const Page& page, MetadataEdit& edit) {
      if (page.has_palette()) job.leave_palette();
      if (no_data_value(page)) fail("its samples with no data would be mixed with the others");
      const Delivery wanted = job.delivery(orientation_of(page));
      if (wanted.reshapes(picture_shape(page)))
        edit.new_shape = wanted.delivered(picture_shape(page));
      edit.old_orientation = wanted.orientation;
      Pixels pixels =
          timed("decode", job.report.timing_ms.read, [&] { return decode_picture(page, job); });
      job.brighten(pixels);
      job.deliver(pixels, wanted);
      return pixels;
    });
  }

  Document document_;
  ImageInfo info_;
  double most_for_a_page_ = 0;
  double output_bytes_ = 0;
};

}  // namespace
}  // namespace cudakit::tiff

constinit const cudakit::ImageFormat cudakit::tiff_format = completed(
    known_of_tiff, is_tiff, parse_as<tiff::File>, tiff::encode_picture, tiff::edit_metadata);
