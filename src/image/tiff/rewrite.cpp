#include "image/tiff/rewrite.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "image/tiff/tags.hpp"
#include "image/tiff/writer.hpp"

namespace cudakit::tiff {
namespace {

bool has_layers(const Page& page) {
  return page.directory->find(photoshop_layers_tag) != nullptr;
}

bool fits_where_it_was(const Changes::value_type& entry) {
  const auto& [page, change] = entry;
  return (change.palette || page->compression == COMPRESSION_NONE) && !has_layers(*page);
}

/// Nothing moves, so even offsets that cudakit does not know of stay right.
Rope overwrite(const Document& document, Changes& changes, const ImageJob& job) {
  std::map<const std::uint8_t*, Buffer> patches;
  for (auto& [page, change] : changes) {
    if (change.palette) {
      patches[page->directory->value(TIFFTAG_COLORMAP).data()] =
          Buffer::copy_of(change.palette->value);
    }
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
  if (std::ranges::any_of(changes, [](const auto& entry) { return has_layers(*entry.first); })) {
    if (job.in_place)
      fail("its Photoshop layers cannot be brightened, and @in_place would lose them");
    job.warn("its Photoshop layers would still show the old pixels, so they are dropped");
  }
  const std::vector<unsigned>& tags = document.tree.damaged_tags;
  if (!tags.empty()) job.warn(fmt::format("what is damaged is dropped: {}", name_tags(tags)));
  // Editors leave old directories behind. Much more than those may be some program's own data.
  constexpr std::size_t most_leftovers = 1 << 16;
  if (job.in_place && document.stray_bytes > most_leftovers)
    fail("@in_place would lose {} bytes that no tag refers to", document.stray_bytes);
  if (document.stray_bytes > 0) {
    job.warn(
        fmt::format("{} that no tag refers to are dropped", counted(document.stray_bytes, "byte")));
  }
}

class Rebuilder {
 public:
  Rebuilder(const Document& document, Changes& changes) : document_(document), changes_(changes) {
    for (const auto* list : {&document.pages, &document.reduced_copies, &document.masks}) {
      for (const Page& page : *list) page_at_[page.directory->offset] = &page;
    }
  }

  Rope rebuild() && {
    std::vector<Directory> chain = document_.tree.chain;
    update(chain);
    Rope file = write_tree(chain, document_.tree.dialect);
    file.keep(std::move(storage_));
    return file;
  }

 private:
  void update(std::vector<Directory>& directories) {
    for (Directory& directory : directories) {
      refuse_hidden_offsets(directory);
      for (Field& field : directory.fields) {
        if (field.tag == TIFFTAG_SUBIFD) update(field.children);
      }
      if (const auto found = page_at_.find(directory.offset); found != page_at_.end()) {
        update_page(directory, *found->second);
      } else if (const Bytes jpeg = embedded_jpeg(directory, document_.file); !jpeg.empty()) {
        directory.set_blocks(TIFFTAG_JPEGIFOFFSET, TIFFTAG_JPEGIFBYTECOUNT, {jpeg},
                             document_.tree.dialect);
      }
    }
  }

  void update_page(Directory& directory, const Page& page) {
    const Dialect dialect = document_.tree.dialect;
    std::erase_if(directory.fields, [](const Field& field) { return locates_data(field.tag); });
    std::vector<Bytes> blocks = page.segments;
    if (const auto found = changes_.find(&page); found != changes_.end()) {
      auto& [segments, palette] = found->second;
      directory.erase(photoshop_layers_tag);
      if (palette) directory.set(*palette);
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
  std::map<std::uint64_t, const Page*> page_at_;
  Rope storage_;
};

}  // namespace

Rope rewrite(const Document& document, Changes changes, const ImageJob& job) {
  if (!document.has_overlaps && std::ranges::all_of(changes, fits_where_it_was))
    return overwrite(document, changes, job);
  report_losses(document, changes, job);
  return Rebuilder(document, changes).rebuild();
}

}  // namespace cudakit::tiff
