#include "image/formats/tiff/rewrite.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "image/formats/jpeg/thumbnail.hpp"
#include "image/formats/tiff/tags.hpp"
#include "image/formats/tiff/writer.hpp"
#include "image/metadata/orientation.hpp"

namespace cudakit::tiff {
namespace {

bool has_layers(const Page& page) {
  return page.directory->find(photoshop_layers_tag) != nullptr;
}

bool fits_where_it_was(const Changes::value_type& entry) {
  const Page* page = entry.first;
  return (page->has_palette() || page->compression == COMPRESSION_NONE) && !has_layers(*page);
}

using Patches = std::map<const std::uint8_t*, Buffer>;

using Redo = std::function<std::string(Bytes thumbnail)>;

void patch_thumbnails(const std::vector<Directory>& directories, Bytes file, Patches& patches,
                      const Redo& redo) {
  for (const Directory& directory : directories) {
    if (const Field* field = directory.find(TIFFTAG_SUBIFD))
      patch_thumbnails(field->children, file, patches, redo);
    if (const Bytes old = embedded_jpeg(directory, file);
        !old.empty() && !patches.contains(old.data()))
      patches[old.data()] = Buffer::copy_of(bytes_of(redo(old)));
  }
}

/// Whether the image would look different without it.
bool affects_look(unsigned tag) {
  constexpr std::array<unsigned, 9> tags{TIFFTAG_ICCPROFILE,
                                         TIFFTAG_TRANSFERFUNCTION,
                                         TIFFTAG_WHITEPOINT,
                                         TIFFTAG_PRIMARYCHROMATICITIES,
                                         TIFFTAG_XRESOLUTION,
                                         TIFFTAG_YRESOLUTION,
                                         TIFFTAG_RESOLUTIONUNIT,
                                         TIFFTAG_INKSET,
                                         no_data_tag};
  return describes_storage(tag) || std::ranges::count(tags, tag) > 0;
}

/// Nothing moves, so even offsets that cudakit does not know of stay right.
Rope overwrite(const Document& document, Changes& changes, Patches patches, const ImageJob& job) {
  for (auto& [page, change] : changes) {
    for (const Field& field : change.fields)
      patches[page->directory->value(field.tag).data()] = Buffer::copy_of(field.value);
    for (std::size_t k = 0; k < change.segments.data.size(); ++k)
      patches[page->segments[k].data()] = std::move(change.segments.data[k]);
  }
  Rope rope;
  for (auto& [start, patch] : patches) {
    rope.refer({document.file.data() + rope.size(), start});
    rope.append(std::move(patch));
  }
  rope.refer(document.file.subspan(rope.size()));
  if (document.stray_bytes >= area_of(document.pages[0].stored)) {
    job.warn(fmt::format("{} that no tag refers to are copied unchanged, and may hold more images",
                         counted(document.stray_bytes, "byte")));
  }
  return rope;
}

void refuse_hidden_offsets(const Directory& directory) {
  for (const Field& field : directory.fields) {
    if (const std::string_view owner = owner_of_hidden_offsets(field.tag); !owner.empty())
      fail("a compressed {} file is not supported: its private offsets would break", owner);
  }
}

void report_losses(const Document& document, const Changes& changes, const ImageJob& job) {
  if (std::ranges::any_of(changes, [](const auto& entry) { return has_layers(*entry.first); }))
    job.drop("its Photoshop layers", "they would still show the old pixels");
  const std::vector<unsigned>& tags = document.tree.damaged_tags;
  if (!tags.empty()) job.drop(name_tags(tags), "damaged");
  if (document.stray_bytes > 0)
    job.drop(counted(document.stray_bytes, "byte"), "no tag refers to them");
}

class Rebuilder {
 public:
  Rebuilder(const Document& document, Changes& changes, Patches thumbnails, MetadataEdit edit = {})
      : document_(document), changes_(changes), edit_(edit) {
    for (auto& [old, brighter] : thumbnails) thumbnails_[old] = storage_.keep(std::move(brighter));
    for (const auto* list : {&document.pages, &document.reduced_copies, &document.masks}) {
      for (const Page& page : *list) page_at_[page.directory->offset] = &page;
    }
  }

  [[nodiscard]] bool has_edited() const { return has_edited_; }

  Rope rebuild() {
    std::vector<Directory> chain = document_.tree.chain;
    update(chain);
    Rope file = write_tree(chain, document_.tree.dialect);
    file.keep(std::move(storage_));
    return file;
  }

 private:
  void update(std::vector<Directory>& directories) {
    for (Directory& directory : directories) {
      if (edit_.hides_location() || edit_.new_shape) has_edited_ |= edit_fields(directory, edit_);
      refuse_hidden_offsets(directory);
      for (Field& field : directory.fields) {
        if (field.tag == TIFFTAG_SUBIFD) update(field.children);
      }
      if (const auto found = page_at_.find(directory.offset); found != page_at_.end()) {
        update_page(directory, *found->second);
      } else if (const Bytes jpeg = embedded_jpeg(directory, document_.file); !jpeg.empty()) {
        directory.set_blocks(TIFFTAG_JPEGIFOFFSET, TIFFTAG_JPEGIFBYTECOUNT,
                             {thumbnails_.at(jpeg.data())}, document_.tree.dialect);
      }
    }
  }

  void update_page(Directory& directory, const Page& page) {
    const Dialect dialect = document_.tree.dialect;
    std::erase_if(directory.fields, [](const Field& field) { return locates_data(field.tag); });
    std::vector<Bytes> blocks = page.segments;
    if (const auto found = changes_.find(&page); found != changes_.end()) {
      auto& [segments, fields] = found->second;
      directory.erase(photoshop_layers_tag);
      for (const Field& field : fields) directory.set(field);
      for (std::size_t k = 0; k < segments.data.size(); ++k)
        blocks[k] = storage_.keep(std::move(segments.data[k]));
      if (!segments.jpeg_tables.empty()) {
        directory.set(
            Field::of_bytes(TIFFTAG_JPEGTABLES, TIFF_UNDEFINED, segments.jpeg_tables, dialect));
      }
    }
    directory.set_blocks(page.offsets_tag(), page.sizes_tag(), std::move(blocks), dialect);
  }

  const Document& document_;
  Changes& changes_;
  MetadataEdit edit_;
  bool has_edited_ = false;
  std::map<std::uint64_t, const Page*> page_at_;
  std::map<const std::uint8_t*, Bytes> thumbnails_;
  Rope storage_;
};

}  // namespace

Rope rewrite(const Document& document, Changes changes, const ImageJob& job) {
  Patches thumbnails;
  patch_thumbnails(document.tree.chain, document.file, thumbnails,
                   [&](Bytes old) { return jpeg::brightened_to_same_size(old, job); });
  if (!document.has_overlaps && std::ranges::all_of(changes, fits_where_it_was))
    return overwrite(document, changes, std::move(thumbnails), job);
  report_losses(document, changes, job);
  return Rebuilder(document, changes, std::move(thumbnails)).rebuild();
}

bool edit_fields(Directory& directory, const MetadataEdit& edit) {
  bool changed = std::erase_if(directory.fields, [&](const Field& field) {
                   return is_outdated_tag(field.tag, edit) ||
                          (edit.strip == Strip::all && !affects_look(field.tag));
                 }) > 0;
  for (Field& field : directory.fields) {
    if (field.tag == TIFFTAG_SUBIFD) continue;
    for (Directory& child : field.children) changed |= edit_fields(child, edit);
    if (swaps_sides(edit.old_orientation) &&
        (field.tag == TIFFTAG_XRESOLUTION || field.tag == TIFFTAG_YRESOLUTION))
      field.tag = TIFFTAG_XRESOLUTION + TIFFTAG_YRESOLUTION - field.tag;
    if (const std::optional<unsigned> number = new_number_for(field.tag, edit)) {
      field = Field::of_numbers(field.tag, *number <= UINT16_MAX ? TIFF_SHORT : TIFF_LONG,
                                {*number}, field.dialect);
    } else if (holds_block(field.tag)) {
      std::string value(text_of(field.value));
      edit_tag_value(field.tag, value, edit);
      changed |= value != text_of(field.value);
      field = Field::of_bytes(field.tag, field.type, std::move(value), field.dialect);
    }
  }
  return changed;
}

Rope edit_metadata(Bytes file, const MetadataEdit& edit, const ImageJob& job) {
  const Document document(file);
  bool changed = document.stray_bytes > 0 || !document.tree.damaged_tags.empty();
  if (changed && edit.strip == Strip::gps)
    job.drop("the data that no sound tag refers to", may_hold_location);
  Patches thumbnails;
  patch_thumbnails(document.tree.chain, file, thumbnails, [&](Bytes old) {
    std::string thumbnail(text_of(old));
    clear_jpeg_metadata(thumbnail);
    changed |= thumbnail != text_of(old);
    return thumbnail;
  });
  Changes none;
  Rebuilder rebuilder(document, none, std::move(thumbnails), edit);
  Rope edited = rebuilder.rebuild();
  return changed || rebuilder.has_edited() ? std::move(edited) : as_it_is(file);
}

}  // namespace cudakit::tiff
