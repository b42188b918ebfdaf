// A HEIF file's items, and how they relate. libheif decodes one item at a time, and cudakit puts
// them together: libheif's versions differ in which references, orders and ranges they get right.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/buffer.hpp"
#include "core/tone.hpp"

namespace cudakit::heif {

enum class Family { none, heic, avif };

/// By the brands at the start of a file.
Family family_of(Bytes start);

struct Box {
  std::string_view type;
  Bytes data;
  Bytes whole;
};

using ItemId = std::uint32_t;

struct Item {
  std::string_view type{};
  bool is_hidden = false;
  std::vector<std::size_t> properties{};  ///< From 1, in the order that the file gives them.
};

struct Reference {
  std::string_view type;
  ItemId from;
  std::vector<ItemId> to;
};

/// Views of a file, which must outlive it.
class Container {
 public:
  /// Fails if the file is cut short, or has no primary item.
  explicit Container(Bytes file);

  [[nodiscard]] bool is_sequence() const;
  [[nodiscard]] ItemId primary() const { return primary_; }
  [[nodiscard]] const std::map<ItemId, Item>& items() const { return items_; }
  /// Of all the images in the file: tiles, thumbnails and alpha too.
  [[nodiscard]] std::vector<ImageShape> sizes() const;

  [[nodiscard]] std::vector<Box> properties_of(ItemId item) const;
  /// The data of the item's first property of that type that starts with `prefix`.
  [[nodiscard]] std::optional<Bytes> property(ItemId item, std::string_view type,
                                              std::string_view prefix = "") const;
  /// The items that have a reference of that type to `target`.
  [[nodiscard]] std::vector<ItemId> referring_to(ItemId target, std::string_view type) const;
  /// The item itself if it is coded, and otherwise the first of its tiles that is.
  [[nodiscard]] ItemId first_coded(ItemId item) const;
  [[nodiscard]] std::optional<ItemId> alpha_of(ItemId item) const;
  /// What decoding it takes, if it is made of tiles. One tile may be used many times.
  [[nodiscard]] std::uint64_t pixels_in_tiles_of(ItemId item) const;
  /// Those that a viewer would list beside the primary one.
  [[nodiscard]] std::size_t count_other_images() const;

  /// A file whose primary image is that item as it is coded: not cropped or turned, and with no
  /// other item but its tiles and its metadata.
  [[nodiscard]] Buffer with_only(ItemId item) const;

 private:
  void read_items(Bytes data);
  void read_references(Bytes data);
  void read_associations(Bytes data);
  [[nodiscard]] std::vector<ItemId> tiles_of(ItemId item) const;
  /// Adds the item's tiles and EXIF to `kept`, and returns the references between them all.
  std::string gather_parts(ItemId item, std::set<ItemId>& kept) const;
  [[nodiscard]] std::string meta_with_only(ItemId item) const;

  Bytes file_;
  std::vector<Box> top_;
  std::vector<Box> meta_;
  ItemId primary_ = 0;
  std::map<ItemId, Item> items_;
  std::map<ItemId, Box> entries_;  ///< Each item's `infe`.
  std::vector<Box> properties_;
  std::vector<Reference> references_;
};

}  // namespace cudakit::heif
