#include "image/formats/jpeg/rewrite.hpp"

#include <set>

#include "base/byte_order.hpp"
#include "base/text/text.hpp"
#include "image/format.hpp"
#include "image/formats/jpeg/encoder.hpp"
#include "image/formats/jpeg/thumbnail.hpp"
#include "image/formats/jpeg/trailer.hpp"
#include "image/metadata/orientation.hpp"

namespace cudakit::jpeg {
namespace {

constexpr std::string_view xmp_label{"http://ns.adobe.com/xap/1.0/\0", 29};
constexpr std::string_view resources_label{"Photoshop 3.0\0", 14};
constexpr std::string_view gain_map_label = "urn:iso:std:iso:ts:21496";

Rope joined(const std::string& head, Rope coded, Rope trailer) {
  Rope rope;
  rope.append(head);
  rope.append(std::move(coded));
  rope.append(std::move(trailer));
  return rope;
}

Rope brighten_picture(const Structure& image, const ImageJob& job) {
  Report report;
  Rope brighter = parse_image(image.image, job.encoding.max_pixels)->brighten(job.aside(report));
  for (std::string& warning : report.warnings) job.warn(std::move(warning));
  if (!report.mismatch.empty()) note_verdict(job.report, report.mismatch);
  return brighter;
}

void report_stray_bytes(const Structure& file, const ImageJob& job) {
  if (file.stray_bytes > most_stray_bytes && job.encoding.strip != Strip::all)
    job.drop("the data between its segments", "no viewer shows it");
}

/// Everything after SOI but the metadata, the header's stray bytes and the trailer.
Rope coded_part_of(const Structure& file) {
  Rope coded;
  for (const Bytes segment : file.coding) coded.refer(segment);
  const std::uint8_t* from = file.image.data() + file.first_scan_at;
  for (const Segment& segment : file.metadata) {
    if (segment.whole.data() < from) continue;
    coded.refer({from, segment.whole.data()});
    from = segment.whole.data() + segment.whole.size();
  }
  coded.refer({from, file.image.data() + file.image.size()});
  return coded;
}

/// The segment as the edit leaves it; empty if it goes. Adds to `unknown` what goes only because
/// cudakit cannot tell whether it holds a location.
std::string edited(const Segment& segment, const MetadataEdit& edit,
                   std::set<std::string>& unknown) {
  std::string whole(text_of(segment.whole));
  if (describes_colours(segment)) return whole;
  if (edit.strip == Strip::all || (edit.new_shape && segment.is(app2, gain_map_label))) return "";
  const MetadataBlock data = MetadataBlock(whole).last(segment.data().size());
  if (segment.is_exif()) {
    edit_exif(data.subspan(exif_label.size()), edit);
  } else if (segment.is(app1, xmp_label)) {
    edit_xmp(data.subspan(xmp_label.size()), edit);
  } else if (segment.is(app13, resources_label)) {
    edit_resources(data.subspan(resources_label.size()), edit);
  } else if (edit.hides_location() && segment.whole[1] != comment && !segment.is(app2, mpf_label) &&
             !segment.is(app2, gain_map_label)) {
    unknown.insert(segment.is(app1, "http://ns.adobe.com/") ? "the extended XMP"
                                                            : name_of(segment));
    return "";
  }
  return whole;
}

}  // namespace

Rope rewrite(const Structure& file, Rope coded, const ImageJob& job) {
  const bool strips_all = job.encoding.strip == Strip::all;
  report_stray_bytes(file, job);
  std::string exif = file.exif();
  const bool keeps_trailer =
      !strips_all && !job.delivery(orientation_in(bytes_of(exif))).reshapes(file.shape);
  exif = with_thumbnail_brightened(std::move(exif), largest_exif, job);
  std::string head(start_of_image);
  std::size_t index_at = 0;
  for (const Segment& segment : file.metadata) {
    if (segment.is(app2, mpf_label) && !keeps_trailer) continue;
    if (index_at == 0 && segment.is(app2, mpf_label)) index_at = head.size();
    if (!exif.empty() && segment.is_exif()) {
      head += format_metadata(std::exchange(exif, {}), "");
    } else if (segment.is(app13, resources_label) && !strips_all) {
      head += with_resource_brightened(segment.whole, job);
    } else {
      head += text_of(segment.whole);
    }
  }
  if (!keeps_trailer) {
    if (!strips_all && count_unless_padding(file.trailer) > 0)
      job.drop(name_trailer(file), "the image has a new shape, which that would not match");
    return joined(head, std::move(coded), {});
  }
  if (job.encoding.strip == Strip::nothing) report_broken_pointers(file, job);
  Rope trailer = move_trailer(
      file, head, index_at, coded.size(), {[&](const Structure& image, bool is_picture) {
        return is_picture ? std::optional(brighten_picture(image, job)) : std::nullopt;
      }});
  return joined(head, std::move(coded), std::move(trailer));
}

Rope edit_metadata(Bytes bytes, const MetadataEdit& given, const ImageJob& job) {
  const Structure file(bytes);
  MetadataEdit edit = given;
  const bool keeps_images = edit.strip != Strip::all && has_sound_index(file);
  edit.drops_attachments = edit.new_shape || has_other_data(file);
  std::set<std::string> unknown;
  if (edit.strip == Strip::gps && has_other_data(file)) unknown.insert("the data after its images");

  std::string head(start_of_image);
  std::size_t index_at = 0;
  for (const Segment& segment : file.metadata) {
    if (segment.is(app2, mpf_label) && !keeps_images) continue;
    if (index_at == 0 && segment.is(app2, mpf_label)) index_at = head.size();
    head += edited(segment, edit, unknown);
  }
  if (!unknown.empty()) job.drop(join({unknown.begin(), unknown.end()}, ", "), may_hold_location);
  report_stray_bytes(file, job);
  Rope coded = coded_part_of(file);
  const auto edit_image = [&](const Structure& image, bool /*is_picture*/) {
    return std::optional(edit_metadata(image.image, {edit.strip}, job));
  };
  Rope trailer =
      keeps_images ? move_trailer(file, head, index_at, coded.size(), {edit_image, false}) : Rope();
  return joined(head, std::move(coded), std::move(trailer));
}

Rope write_picture(const Picture& picture, Rope coded, const ImageJob& /*job*/) {
  constexpr std::size_t jfif_size = 18;  // It must stay first.
  Rope rope;
  rope.refer(bytes_of(start_of_image));
  std::string jfif(text_of(coded.parts()[0].first(jfif_size)));
  if (const auto& resolution = picture.resolution) {
    constexpr std::size_t unit_at = 11;
    const auto density = [](double per_inch) {
      return big_endian(std::lround(std::clamp(per_inch, 1.0, 65535.0)), 2);
    };
    jfif.replace(unit_at, 5, '\1' + density(resolution->x) + density(resolution->y));
  }
  rope.append(jfif);
  rope.append(format_metadata(picture.exif, picture.icc_profile));
  for (std::size_t k = 0; k < coded.parts().size(); ++k)
    rope.refer(coded.parts()[k].subspan(k == 0 ? jfif_size : 0));
  rope.keep(std::move(coded));
  return rope;
}

}  // namespace cudakit::jpeg
