#include "image/formats/tiff/document.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "image/formats/tiff/kinds.hpp"

namespace cudakit::tiff {
namespace {

void list_images(const std::vector<Directory>& chain, std::vector<const Directory*>& images) {
  for (const Directory& directory : chain) {
    images.push_back(&directory);
    if (const Field* field = directory.find(TIFFTAG_SUBIFD)) list_images(field->children, images);
  }
}

bool has_segments(const Directory& directory) {
  return directory.find(TIFFTAG_STRIPOFFSETS) != nullptr ||
         directory.find(TIFFTAG_TILEOFFSETS) != nullptr;
}

std::size_t stray_bytes_in(Bytes gap, std::size_t most_padding) {
  const bool is_blank = std::ranges::all_of(gap, [](std::uint8_t byte) { return byte == 0; });
  return gap.size() <= most_padding || is_blank ? 0 : gap.size();
}

void survey(Document& document, std::vector<Bytes> extents) {
  std::erase_if(extents, [](Bytes part) { return part.empty(); });
  std::ranges::sort(extents, {}, &Bytes::data);
  const std::uint8_t* end = document.file.data();
  for (const Bytes part : extents) {
    document.has_overlaps |= part.data() < end;
    if (part.data() > end) document.stray_bytes += stray_bytes_in({end, part.data()}, 16);
    end = std::max(end, part.data() + part.size());
  }
  document.trailer = {end, document.file.data() + document.file.size()};
  document.stray_bytes += stray_bytes_in(document.trailer, 0);
}

}  // namespace

Bytes embedded_jpeg(const Directory& directory, Bytes file) {
  if (has_segments(directory) || directory.find(TIFFTAG_JPEGIFOFFSET) == nullptr) return {};
  return part_of(file, directory.number(TIFFTAG_JPEGIFOFFSET, 0),
                 directory.number(TIFFTAG_JPEGIFBYTECOUNT, 0), "its thumbnail");
}

Document::Document(Bytes contents) : file(contents), tree(read_tree(contents)) {
  std::vector<const Directory*> images;
  list_images(tree.chain, images);
  for (const Directory* directory : images) refuse_raw_file(*directory, file);

  std::vector<Bytes> extents = std::move(tree.extents);
  double least_size = 0;  // Pages may share their data, but not without end.
  for (const Directory* directory : images) {
    extents.push_back(embedded_jpeg(*directory, file));
    if (!extents.back().empty() || directory->fields.empty()) continue;
    Page page = read_page(*directory, file);
    extents.insert(extents.end(), page.segments.begin(), page.segments.end());
    const double decoded = page.is_mask ? 0 : static_cast<double>(page.bytes_of_segment(0));
    least_size += static_cast<double>(page.segments.size()) *
                  std::max(1.0, decoded / largest_expansion(COMPRESSION_ZSTD));
    if (least_size > 2.0 * static_cast<double>(file.size()))
      fail("the TIFF is damaged: its pages claim more pixels than the file could hold");
    (page.is_mask ? masks : page.is_reduced ? reduced_copies : pages).push_back(std::move(page));
  }
  if (pages.empty()) std::swap(pages, reduced_copies);
  if (pages.empty()) fail("the TIFF holds no image");
  survey(*this, std::move(extents));
  // A page that was saved out of a stack may keep the stack's tags, but has none of its data.
  if (stray_bytes >= pages[0].segments[0].size())
    refuse_hidden_stack(*pages[0].directory, pages.size());
}

}  // namespace cudakit::tiff
