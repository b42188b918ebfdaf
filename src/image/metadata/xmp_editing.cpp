// XMP is XML, in which a property is an attribute or an element. One that is to go becomes spaces.
#include <algorithm>

#include "base/text/text.hpp"
#include "image/metadata/editing.hpp"

namespace cudakit {
namespace {

using Words = std::initializer_list<std::string_view>;

bool contains_any(std::string_view text, Words parts) {
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return text.find(part) != text.npos; });
}

std::string local_name_of(std::string_view name) {
  return lower_case(name.substr(name.rfind(':') + 1));
}

class XmpEditor {
 public:
  XmpEditor(MetadataBlock block, const MetadataEdit& edit) : block_(block), edit_(edit) {}

  void run() {
    for (std::size_t at = find("<", 0); at < text_.size(); at = find("<", at)) {
      const std::string_view rest = text_.substr(at);
      if (rest.starts_with("<!--") || rest.starts_with("<![CDATA[")) {
        at = find(rest[2] == '-' ? "-->" : "]]>", at);
      } else if (rest.starts_with("<?") || rest.starts_with("</")) {
        at = find(">", at);
      } else {
        at = edit_element(at);
      }
    }
  }

 private:
  static constexpr std::string_view after_name = " \t\r\n/>=";

  /// The end of the text, if there is none.
  [[nodiscard]] std::size_t find(std::string_view what, std::size_t from) const {
    return std::min(text_.find(what, from), text_.size());
  }
  [[nodiscard]] std::size_t past(std::string_view what, std::size_t from) const {
    return std::min(find(what, from) + what.size(), text_.size());
  }
  [[nodiscard]] std::string_view name_at(std::size_t at) const {
    const std::string_view rest = text_.substr(std::min(at, text_.size()));
    return rest.substr(0, rest.find_first_of(after_name));
  }

  /// Past the > of the tag that starts there. A value may hold one.
  [[nodiscard]] std::size_t end_of_tag(std::size_t at) const {
    while ((at = text_.find_first_of("\"'>", at)) != text_.npos && text_[at] != '>')
      at = past(text_.substr(at, 1), at + 1);
    return at == text_.npos ? text_.size() : at + 1;
  }

  [[nodiscard]] std::size_t end_of_element(std::size_t at, std::string_view name) const {
    for (int open = 0; at < text_.size(); at = find("<", at)) {
      const bool closes = text_.substr(at).starts_with("</");
      const bool is_its = name_at(at + (closes ? 2 : 1)) == name;
      at = end_of_tag(at);
      if (is_its) open += closes ? -1 : text_.substr(0, at).ends_with("/>") ? 0 : 1;
      if (open == 0) break;
    }
    return at;
  }

  /// Spaces fill the rest, or all of it if the new text is too long.
  void replace(std::size_t first, std::size_t end, std::string text) {
    if (text.size() > end - first) text.clear();
    text.resize(end - first, ' ');
    std::ranges::copy(text, block_.subspan(first).begin());
  }

  /// Returns where to go on.
  std::size_t edit_element(std::size_t at) {
    const std::string_view name = name_at(at + 1);
    const std::optional<unsigned> number = new_number_for(name, edit_);
    if (number || is_outdated_property(name, edit_)) {
      const std::size_t end = end_of_element(at, name);
      // The element may declare its own namespace, so its first tag stays as it is.
      const std::string_view opening = text_.substr(at, end_of_tag(at) - at);
      replace(at, end,
              number ? std::string(opening)
                           .append(std::to_string(*number))
                           .append("</")
                           .append(name)
                           .append(">")
                     : "");
      return end;
    }
    const std::size_t end = end_of_tag(at);
    for (at += 1 + name.size(); at < end;) at = edit_attribute(at, end);
    return end;
  }

  std::size_t edit_attribute(std::size_t from, std::size_t end_of_its_tag) {
    const std::string_view tag = text_.substr(0, end_of_its_tag);
    const std::size_t at = tag.find_first_not_of(after_name, from);
    const std::size_t quote = tag.find_first_of("\"'", at);
    if (quote == tag.npos) return end_of_its_tag;
    const std::size_t end = past(tag.substr(quote, 1), quote + 1);
    const std::string name(name_at(at).substr(0, quote - at));
    if (name.starts_with("xmlns")) return end;
    if (const std::optional<unsigned> number = new_number_for(name, edit_)) {
      replace(at, end, name + "=\"" + std::to_string(*number) + '"');
    } else if (is_outdated_property(name, edit_)) {
      replace(at, end, "");
    }
    return end;
  }

  MetadataBlock block_;
  const MetadataEdit& edit_;
  std::string_view text_{block_.data(), block_.size()};
};

}  // namespace

bool is_outdated_property(std::string_view name, const MetadataEdit& edit) {
  const std::string whole = lower_case(name);
  const std::string local = local_name_of(name);
  const auto is_any = [&](Words names) { return std::ranges::count(names, local) > 0; };
  const bool is_place =
      contains_any(whole,
                   {"gps", "location", "latitude", "longitude", "altitude", "country", "geotag"}) ||
      whole.starts_with("geo:") ||
      is_any({"city", "state", "provincestate", "worldregion", "address", "coverage"});
  // These hold a whole file, which may have a location of its own.
  const bool is_file =
      is_any({"thumbnails", "hasextendedxmp", "makernote"}) || whole == "gimage:data";
  const bool is_attachment =
      contains_any(whole, {"container:directory", "motionphoto", "microvideo"});
  const bool places_faces = is_any({"regions", "regioninfo"});
  return (edit.hides_location() && (is_place || is_file)) ||
         (edit.drops_attachments && is_attachment) ||
         (edit.new_shape && whole.starts_with("hdrgm:")) ||
         (edit.old_orientation != 1 && places_faces);
}

std::optional<unsigned> new_number_for(std::string_view name, const MetadataEdit& edit) {
  if (!edit.new_shape || !(name.starts_with("tiff:") || name.starts_with("exif:")))
    return std::nullopt;
  const std::string local = local_name_of(name);
  if (local == "imagewidth" || local == "pixelxdimension") return edit.new_shape->width;
  if (local == "imagelength" || local == "pixelydimension") return edit.new_shape->height;
  return local == "orientation" ? std::optional(1U) : std::nullopt;
}

void edit_xmp(MetadataBlock xmp, const MetadataEdit& edit) {
  // A packet in UTF-16 has zeros from its start, and no name in it would be found.
  const bool is_wide =
      std::ranges::count(xmp.first(std::min<std::size_t>(xmp.size(), 8)), '\0') > 0;
  if (is_wide && edit.hides_location()) std::ranges::fill(xmp, ' ');
  XmpEditor(xmp, edit).run();
}

}  // namespace cudakit
