#include "image/formats/heif/boxes.hpp"

#include <algorithm>
#include <initializer_list>
#include <set>

#include "base/byte_order.hpp"
#include "base/errors.hpp"

namespace cudakit::heif {
namespace {

constexpr std::size_t version_size = 4;  ///< With the flags, at the start of a full box.

/// Takes big-endian numbers from the front of a box.
class Fields {
 public:
  explicit Fields(Bytes data) : rest_(data) {}

  Bytes bytes(std::size_t size) {
    if (size > rest_.size()) fail("the file is damaged: one of its boxes is too short");
    return std::exchange(rest_, rest_.subspan(size)).first(size);
  }
  std::uint32_t number(std::size_t size) { return read_big(bytes(size), 0, size); }
  /// Takes the flags too.
  unsigned version() { return number(version_size) >> 24; }
  [[nodiscard]] Bytes rest() const { return rest_; }

 private:
  Bytes rest_;
};

bool has_brand(Bytes start, std::initializer_list<std::string_view> brands) {
  if (start.size() < 12 || text_of(start.subspan(4, 4)) != "ftyp") return false;
  const std::string_view box = text_of(start).substr(0, read_big(start, 0, 4));
  for (std::size_t at = 8; at + 4 <= box.size(); at += 4) {
    if (std::ranges::count(brands, box.substr(at, 4)) > 0) return true;
  }
  return false;
}

/// It stops at a box that does not fit, since phones append data that is no box.
std::vector<Box> split_boxes(Bytes bytes) {
  std::vector<Box> boxes;
  while (bytes.size() >= 8) {
    const std::string_view type = text_of(bytes.subspan(4, 4));
    std::uint64_t size = read_big(bytes, 0, 4);
    const std::size_t header = size == 1 && bytes.size() >= 16 ? 16 : 8;
    if (header == 16) size = std::uint64_t{read_big(bytes, 8, 4)} << 32 | read_big(bytes, 12, 4);
    if (size == 0) size = bytes.size();
    if (size > bytes.size() && (type == "meta" || type == "mdat"))
      fail("the file is cut short, in its {} box", type);
    if (size < header || size > bytes.size()) break;
    boxes.push_back({type, bytes.first(size).subspan(header), bytes.first(size)});
    bytes = bytes.subspan(size);
  }
  return boxes;
}

std::vector<Box> children_of(const std::vector<Box>& boxes, std::string_view type,
                             std::size_t header = 0) {
  const auto found = std::ranges::find(boxes, type, &Box::type);
  if (found == boxes.end() || found->data.size() < header) return {};
  return split_boxes(found->data.subspan(header));
}

std::string make_box(std::string_view type, std::string_view data) {
  return big_endian(data.size() + 8, 4).append(type).append(data);
}

/// Version 1, which in each box that is made here has item numbers of 32 bits.
std::string make_wide_box(std::string_view type, std::string_view data, unsigned flags = 0) {
  return make_box(type, big_endian(1U << 24 | flags, version_size).append(data));
}

std::string make_reference(std::string_view type, ItemId from, const std::vector<ItemId>& to) {
  std::string data = big_endian(from, 4) + big_endian(to.size(), 2);
  for (const ItemId each : to) data += big_endian(each, 4);
  return make_box(type, data);
}

}  // namespace

Family family_of(Bytes start) {
  if (has_brand(start, {"avif", "avis"})) return Family::avif;
  const bool is_heif = has_brand(start, {"heic", "heix", "hevc", "hevx", "mif1", "msf1"});
  return is_heif && !has_brand(start, {"crx "}) ? Family::heic : Family::none;
}

Container::Container(Bytes file)
    : file_(file), top_(split_boxes(file)), meta_(children_of(top_, "meta", version_size)) {
  if (is_sequence()) return;
  for (const Box& box : meta_) {
    if (box.type == "iinf") read_items(box.data);
    if (box.type == "iref") read_references(box.data);
    if (box.type != "pitm") continue;
    Fields fields(box.data);
    primary_ = fields.number(fields.version() == 0 ? 2 : 4);
  }
  const std::vector<Box> property_boxes = children_of(meta_, "iprp");
  properties_ = children_of(property_boxes, "ipco");
  for (const Box& box : property_boxes) {
    if (box.type == "ipma") read_associations(box.data);
  }
  if (!items_.contains(primary_)) fail("the file is damaged: it has no primary image");
}

void Container::read_items(Bytes data) {
  Fields list(data);
  list.number(list.version() == 0 ? 2 : 4);
  for (const Box& box : split_boxes(list.rest())) {
    Fields fields(box.data);
    const unsigned version = fields.version();
    if (box.type != "infe" || version < 2) continue;
    const ItemId id = fields.number(version == 2 ? 2 : 4);
    fields.number(2);  // Its protection.
    items_[id] = {text_of(fields.bytes(4)), (box.data[3] & 1) != 0};
    entries_[id] = box;
  }
}

void Container::read_references(Bytes data) {
  Fields list(data);
  const std::size_t id_size = list.version() == 0 ? 2 : 4;
  for (const Box& box : split_boxes(list.rest())) {
    Fields fields(box.data);
    Reference reference{box.type, fields.number(id_size), {}};
    for (unsigned left = fields.number(2); left > 0; --left)
      reference.to.push_back(fields.number(id_size));
    references_.push_back(std::move(reference));
  }
}

void Container::read_associations(Bytes data) {
  Fields fields(data);
  const std::size_t id_size = fields.version() == 0 ? 2 : 4;
  const std::size_t index_size = (data[3] & 1) != 0 ? 2 : 1;
  for (std::uint32_t items = fields.number(4); items > 0; --items) {
    const auto item = items_.find(fields.number(id_size));
    for (unsigned left = fields.number(1); left > 0; --left) {
      // The top bit says that the property is essential.
      const std::size_t index = fields.number(index_size) & (index_size == 2 ? 0x7fff : 0x7f);
      if (index > properties_.size()) fail("the file is damaged: it lacks one of its properties");
      if (index > 0 && item != items_.end()) item->second.properties.push_back(index);
    }
  }
}

bool Container::is_sequence() const {
  return has_brand(file_, {"avis", "hevc", "hevx", "msf1"}) &&
         std::ranges::count(top_, "moov", &Box::type) > 0;
}

std::vector<ImageShape> Container::sizes() const {
  std::vector<ImageShape> sizes;
  for (const Box& box : properties_) {
    if (box.type == "ispe" && box.data.size() >= version_size + 8)
      sizes.push_back({read_big(box.data, 4, 4), read_big(box.data, 8, 4), 3});
  }
  return sizes;
}

std::vector<Box> Container::properties_of(ItemId item) const {
  std::vector<Box> boxes;
  if (const auto found = items_.find(item); found != items_.end()) {
    for (const std::size_t index : found->second.properties)
      boxes.push_back(properties_[index - 1]);
  }
  return boxes;
}

std::optional<Bytes> Container::property(ItemId item, std::string_view type,
                                         std::string_view prefix) const {
  for (const Box& box : properties_of(item)) {
    if (box.type == type && text_of(box.data).starts_with(prefix)) return box.data;
  }
  return std::nullopt;
}

std::vector<ItemId> Container::referring_to(ItemId target, std::string_view type) const {
  std::vector<ItemId> found;
  for (const Reference& reference : references_) {
    if (reference.type == type && std::ranges::count(reference.to, target) > 0 &&
        items_.contains(reference.from))
      found.push_back(reference.from);
  }
  return found;
}

std::vector<ItemId> Container::tiles_of(ItemId item) const {
  for (const Reference& reference : references_) {
    if (reference.type == "dimg" && reference.from == item) return reference.to;
  }
  return {};
}

ItemId Container::first_coded(ItemId item) const {
  constexpr int deepest = 8;
  for (int depth = 0; depth < deepest; ++depth) {
    const std::vector<ItemId> tiles = tiles_of(item);
    if (tiles.empty() && items_.contains(item)) return item;
    if (tiles.empty()) break;
    item = tiles[0];
  }
  fail("the file is damaged: its tiles lead nowhere");
}

std::optional<ItemId> Container::alpha_of(ItemId item) const {
  for (const ItemId each : referring_to(item, "auxl")) {
    std::string_view role = text_of(property(each, "auxC").value_or(Bytes()));
    role.remove_prefix(std::min(version_size, role.size()));
    role = role.substr(0, role.find('\0'));
    if (role == "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha" ||
        role == "urn:mpeg:hevc:2015:auxid:1" || role == "urn:mpeg:avc:2015:auxid:1")
      return each;
  }
  return std::nullopt;
}

std::uint64_t Container::pixels_in_tiles_of(ItemId item) const {
  std::uint64_t pixels = 0;
  for (const ItemId tile : tiles_of(item)) {
    if (const auto size = property(tile, "ispe"); size && size->size() >= version_size + 8)
      pixels += std::min(std::uint64_t{read_big(*size, 4, 4)} * read_big(*size, 8, 4), 1UL << 40);
  }
  return pixels;
}

std::size_t Container::count_other_images() const {
  std::set<ItemId> parts{primary_};
  for (const Reference& reference : references_) {
    if (reference.type == "dimg") parts.insert(reference.to.begin(), reference.to.end());
    if (reference.type == "auxl" || reference.type == "thmb") parts.insert(reference.from);
  }
  return static_cast<std::size_t>(std::ranges::count_if(items_, [&](const auto& entry) {
    const Item& item = entry.second;
    return !parts.contains(entry.first) && !item.is_hidden &&
           (item.type == "hvc1" || item.type == "av01" || item.type == "grid");
  }));
}

std::string Container::gather_parts(ItemId item, std::set<ItemId>& kept) const {
  constexpr std::size_t most_derived = 256;
  std::string references;
  std::vector<ItemId> derived{item};
  for (std::size_t next = 0; next < derived.size(); ++next) {
    const std::vector<ItemId> tiles = tiles_of(derived[next]);
    if (!tiles.empty()) references += make_reference("dimg", derived[next], tiles);
    for (const ItemId tile : tiles) {
      if (!items_.contains(tile)) fail("the file is damaged: it lacks one of its tiles");
      const std::string_view type = items_.at(tile).type;
      if (type == "grid" || type == "iden" || type == "iovl") derived.push_back(tile);
      // Images that are derived from each other in a ring would never end.
      if (derived.size() > most_derived) fail("the file is damaged: its tiles lead nowhere");
      kept.insert(tile);
    }
  }
  for (const ItemId block : referring_to(item, "cdsc")) {
    if (items_.at(block).type == "Exif" && kept.insert(block).second)
      references += make_reference("cdsc", block, {item});
  }
  return references;
}

std::string Container::meta_with_only(ItemId item) const {
  std::set<ItemId> kept{item};
  const std::string references = gather_parts(item, kept);
  std::string entries = big_endian(kept.size(), 4);
  std::string associations = big_endian(kept.size(), 4);
  for (const ItemId id : kept) {
    std::string entry(text_of(entries_.at(id).data));
    if (id == item) entry[3] = 0;  // No longer hidden.
    entries += make_box("infe", entry);
    std::string indices;
    for (const std::size_t index : items_.at(id).properties) {
      const std::string_view type = properties_[index - 1].type;
      const bool is_ours = type == "clap" || type == "irot" || type == "imir" || type == "auxC";
      if ((id != item || !is_ours) && indices.size() < 2 * std::size_t{UINT8_MAX})
        indices += big_endian(index, 2);
    }
    associations += big_endian(id, 4) + big_endian(indices.size() / 2, 1) + indices;
  }
  std::string properties;
  for (const Box& box : properties_) properties += text_of(box.whole);

  std::string meta = big_endian(0, version_size);
  for (const Box& box : meta_) {
    if (box.type == "hdlr" || box.type == "iloc" || box.type == "idat") meta += text_of(box.whole);
  }
  meta += make_wide_box("pitm", big_endian(item, 4)) + make_wide_box("iinf", entries) +
          (references.empty() ? "" : make_wide_box("iref", references)) +
          make_box("iprp", make_box("ipco", properties) + make_wide_box("ipma", associations, 1));
  return make_box("meta", meta);
}

// Items are found by their offsets in the file. So the old `meta` box stays where it is, under a
// name that readers skip, and the new one goes at the end.
Buffer Container::with_only(ItemId item) const {
  const std::string meta = meta_with_only(item);
  const Bytes last = top_.back().whole;
  const auto end = static_cast<std::size_t>(last.data() - file_.data()) + last.size();
  Buffer copy(end + meta.size());
  std::ranges::copy(bytes_of(meta), std::copy_n(file_.data(), end, copy.data()));
  for (const Box& box : top_) {
    std::uint8_t* header = copy.data() + (box.whole.data() - file_.data());
    if (box.type == "meta") std::ranges::copy(bytes_of("free"), header + 4);
    // A size of 0 stands for the rest of the file.
    if (read_big(box.whole, 0, 4) == 0)
      std::ranges::copy(bytes_of(big_endian(box.whole.size(), 4)), header);
  }
  return copy;
}

}  // namespace cudakit::heif
