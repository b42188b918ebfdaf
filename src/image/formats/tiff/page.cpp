#include "image/formats/tiff/page.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "image/formats/tiff/kinds.hpp"
#include "image/formats/tiff/reader.hpp"

namespace cudakit::tiff {
namespace {

std::size_t pieces(std::size_t whole, std::size_t piece) {
  return (whole + piece - 1) / piece;
}

std::uint32_t required(const Directory& directory, unsigned tag, std::string_view name) {
  const std::uint64_t number = directory.number(tag, 0);
  if (number == 0 || number > INT32_MAX) fail("the TIFF is damaged: it has no valid {}", name);
  return static_cast<std::uint32_t>(number);
}

unsigned short_number(const Directory& directory, unsigned tag, unsigned otherwise) {
  const std::uint64_t number = directory.number(tag, otherwise);
  if (number > UINT16_MAX) fail("the TIFF is damaged: its tag {} is {}", tag, number);
  return static_cast<unsigned>(number);
}

Alpha alpha_of(const Page& page) {
  if (page.stored.channels <= page.colours()) return Alpha::none;
  // Old writers give four channels, and do not say what the fourth is.
  const bool one_extra = page.stored.channels == page.colours() + 1;
  switch (page.directory->number(TIFFTAG_EXTRASAMPLES, one_extra ? EXTRASAMPLE_UNASSALPHA : 0)) {
    case EXTRASAMPLE_UNSPECIFIED: return Alpha::none;
    case EXTRASAMPLE_ASSOCALPHA: return Alpha::premultiplied;
    default: return Alpha::straight;
  }
}

void read_geometry(Page& page) {
  const Directory& directory = *page.directory;
  page.is_planar = page.stored.channels > 1 &&
                   directory.number(TIFFTAG_PLANARCONFIG, 1) == PLANARCONFIG_SEPARATE;
  page.is_tiled = directory.find(TIFFTAG_TILEWIDTH) != nullptr;
  page.segment = page.stored;
  if (page.is_planar) page.segment.channels = 1;
  if (page.is_tiled) {
    page.segment.width = required(directory, TIFFTAG_TILEWIDTH, "tile width");
    page.segment.height = required(directory, TIFFTAG_TILELENGTH, "tile height");
  } else if (directory.number(TIFFTAG_ROWSPERSTRIP, UINT32_MAX) < page.stored.height) {
    page.segment.height = required(directory, TIFFTAG_ROWSPERSTRIP, "strip height");
  }
}

void find_segments(Page& page, Bytes file) {
  const Field* offsets = page.directory->find(page.offsets_tag());
  const Field* sizes = page.directory->find(page.sizes_tag());
  const bool is_compressed = page.compression != COMPRESSION_NONE;
  const std::size_t planes = page.stored.channels / page.segment.channels;
  const std::string_view kind = page.is_tiled ? "tile" : "strip";
  if (offsets == nullptr || (sizes == nullptr && is_compressed))
    fail("the TIFF is cut short or damaged: it does not say where its {}s lie", kind);
  if (offsets->count() / planes < page.segments_in_plane()) {
    fail("the TIFF is damaged: it has too few {}s for {}x{} pixels", kind, page.stored.width,
         page.stored.height);
  }
  // A mask is only copied, so any compression will do.
  const double expansion =
      page.is_mask && is_compressed ? HUGE_VAL : largest_expansion(page.compression);
  for (std::size_t k = 0; k < planes * page.segments_in_plane(); ++k) {
    if (offsets->number(k) == 0 && page.is_mask) {
      page.segments.emplace_back();
      continue;
    }
    if (offsets->number(k) == 0) fail("a sparse TIFF, with empty {}s, is not supported", kind);
    // Some writers give uncompressed data no size, or too large a one.
    std::uint64_t size = sizes == nullptr ? 0 : sizes->number(k);
    if (size == 0 && !is_compressed) size = file.size();
    const double needed = static_cast<double>(page.segment_row_bytes()) * page.rows_of_segment(k);
    if (needed > expansion * static_cast<double>(std::min(size, file.size()))) {
      fail("the TIFF is cut short or damaged: a {} of {}x{} pixels cannot fit in its data", kind,
           page.segment.width, page.rows_of_segment(k));
    }
    if (!is_compressed) size = page.bytes_of_segment(k);
    page.segments.push_back(part_of(file, offsets->number(k), size, "some of its pixel data"));
  }
}

}  // namespace

// A few old files have tiles, and the tags of strips.
unsigned Page::offsets_tag() const {
  return directory->find(TIFFTAG_TILEOFFSETS) != nullptr ? TIFFTAG_TILEOFFSETS
                                                         : TIFFTAG_STRIPOFFSETS;
}

unsigned Page::sizes_tag() const {
  return offsets_tag() == TIFFTAG_TILEOFFSETS ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS;
}

std::size_t Page::segments_across() const {
  return pieces(stored.width, segment.width);
}

std::size_t Page::segments_in_plane() const {
  return segments_across() * pieces(stored.height, segment.height);
}

std::size_t Page::segment_row_bytes() const {
  return pieces(std::size_t{segment.width} * segment.channels * depth, 8);
}

std::uint32_t Page::rows_of_segment(std::size_t index) const {
  if (is_tiled) return segment.height;
  const auto top = static_cast<std::uint32_t>(index % segments_in_plane() * segment.height);
  return std::min(segment.height, stored.height - top);
}

Page read_page(const Directory& directory, Bytes file) {
  Page page{&directory};
  page.stored = {required(directory, TIFFTAG_IMAGEWIDTH, "width"),
                 required(directory, TIFFTAG_IMAGELENGTH, "height"),
                 std::max(1U, short_number(directory, TIFFTAG_SAMPLESPERPIXEL, 1))};
  page.depth = short_number(directory, TIFFTAG_BITSPERSAMPLE, 1);
  page.photometric =
      short_number(directory, TIFFTAG_PHOTOMETRIC,
                   page.stored.channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  page.alpha = alpha_of(page);
  page.is_reduced = (directory.number(TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE) != 0;
  page.is_mask = page.photometric == PHOTOMETRIC_MASK;
  page.compression = short_number(directory, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  page.predictor = short_number(directory, TIFFTAG_PREDICTOR, PREDICTOR_NONE);
  read_geometry(page);
  if (!page.is_mask) refuse_other_kinds(page);
  find_segments(page, file);
  return page;
}

}  // namespace cudakit::tiff
