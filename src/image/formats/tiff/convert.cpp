#include "image/formats/tiff/convert.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "image/formats/tiff/kinds.hpp"
#include "image/formats/tiff/rewrite.hpp"
#include "image/formats/tiff/segments.hpp"
#include "image/formats/tiff/tags.hpp"
#include "image/formats/tiff/writer.hpp"
#include "image/metadata/exif.hpp"

namespace cudakit::tiff {
namespace {

/// A value that is pinned far into the file would make the EXIF block as long.
void drop_distant_values(Directory& directory, std::vector<unsigned>& dropped) {
  constexpr std::size_t room = 60'000;  // What a JPEG has, less some for the other fields.
  std::erase_if(directory.fields, [&](const Field& field) {
    const bool is_distant = field.pinned_at != 0 && field.pinned_at + field.value.size() > room;
    if (is_distant) dropped.push_back(field.tag);
    return is_distant;
  });
  for (Field& field : directory.fields) {
    for (Directory& child : field.children) drop_distant_values(child, dropped);
  }
}

std::string extract_exif(const Directory& image, Dialect dialect, std::vector<unsigned>& dropped) {
  Directory exif;
  for (const Field& field : image.fields) {
    if (belongs_in_exif(field.tag)) {
      exif.fields.push_back(field);
    } else if (!describes_storage(field.tag) && field.tag != TIFFTAG_ICCPROFILE) {
      dropped.push_back(field.tag);
    }
  }
  if (exif.fields.empty()) return "";
  drop_distant_values(exif, dropped);
  dialect.is_bigtiff = false;
  Buffer storage;
  return std::string(text_of(write_tree({exif}, dialect).flatten(storage)));
}

/// The EXIF's own tree, as the start of an image's.
Tree adopt_exif(const std::string& exif, const ImageJob& job) {
  Tree tree{.chain = {Directory{}}};
  try {
    if (!exif.empty()) tree = read_exif_tree(bytes_of(exif));
  } catch (const Error&) {
    job.warn("converting to TIFF drops EXIF, which is damaged");
  }
  Directory& directory = tree.chain[0];
  std::vector<unsigned>& dropped = tree.damaged_tags;
  std::erase_if(directory.fields, [&](const Field& field) {
    const bool would_mislead = marks_raw_file(field.tag) || field.tag == photoshop_layers_tag ||
                               !owner_of_hidden_offsets(field.tag).empty();
    if (would_mislead) dropped.push_back(field.tag);
    return would_mislead || describes_storage(field.tag);
  });
  if (!dropped.empty())
    job.warn(fmt::format("converting to TIFF drops {} from EXIF", name_tags(dropped)));
  if (std::exchange(directory.has_next, false))
    job.warn("converting to TIFF drops the EXIF thumbnail");
  return tree;
}

Page plan_page(const Pixels& pixels, const Directory& directory) {
  constexpr std::size_t strip_bytes = 1 << 18;
  Page page{.directory = &directory,
            .stored = pixels.shape,
            .depth = pixels.depth,
            .compression = COMPRESSION_ADOBE_DEFLATE,
            .predictor = PREDICTOR_HORIZONTAL,
            .segment = pixels.shape};
  if (pixels.shape.channels < 3) page.photometric = PHOTOMETRIC_MINISBLACK;
  page.segment.height = static_cast<std::uint32_t>(
      std::clamp<std::size_t>(strip_bytes / pixels.row_bytes(), 1, pixels.shape.height));
  return page;
}

void describe(const Page& page, Directory& directory, Dialect dialect) {
  const auto set = [&](unsigned tag, unsigned type, std::uint64_t number, std::size_t count = 1) {
    directory.set(Field::of_numbers(tag, type, std::vector(count, number), dialect));
  };
  set(TIFFTAG_IMAGEWIDTH, TIFF_LONG, page.stored.width);
  set(TIFFTAG_IMAGELENGTH, TIFF_LONG, page.stored.height);
  set(TIFFTAG_ROWSPERSTRIP, TIFF_LONG, page.segment.height);
  set(TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, page.stored.channels);
  set(TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, page.depth, page.stored.channels);
  set(TIFFTAG_PHOTOMETRIC, TIFF_SHORT, page.photometric);
  set(TIFFTAG_PLANARCONFIG, TIFF_SHORT, PLANARCONFIG_CONTIG);
  set(TIFFTAG_COMPRESSION, TIFF_SHORT, page.compression);
  set(TIFFTAG_PREDICTOR, TIFF_SHORT, page.predictor);
  if (has_alpha(page.stored.channels))
    set(TIFFTAG_EXTRASAMPLES, TIFF_SHORT, EXTRASAMPLE_UNASSALPHA);
}

void set_resolution(Resolution resolution, Directory& directory, Dialect dialect) {
  const auto set = [&](unsigned tag, double value) {
    const auto [over, under] = as_rational(value);
    directory.set(Field::of_bytes(tag, TIFF_RATIONAL,
                                  dialect.spell(over, 4) + dialect.spell(under, 4), dialect));
  };
  set(TIFFTAG_XRESOLUTION, resolution.x);
  set(TIFFTAG_YRESOLUTION, resolution.y);
  directory.set(Field::of_numbers(TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, {RESUNIT_INCH}, dialect));
}

}  // namespace

Metadata read_metadata(const Document& document) {
  const Page& page = document.pages[0];
  std::vector<unsigned> dropped = document.tree.damaged_tags;
  Metadata metadata{extract_exif(*page.directory, document.tree.dialect, dropped),
                    std::string(text_of(page.directory->value(TIFFTAG_ICCPROFILE)))};
  std::vector<std::string>& others = metadata.others;
  if (!dropped.empty()) others.push_back(name_tags(dropped));
  if (page.other_channels() > 0) others.push_back(counted(page.other_channels(), "extra channel"));
  if (!document.reduced_copies.empty())
    others.push_back(counted(document.reduced_copies.size(), "reduced image"));
  if (document.stray_bytes > 0) others.emplace_back("the data that no tag refers to");
  return metadata;
}

Rope encode_picture(Picture picture, const ImageJob& job) {
  Tree tree = adopt_exif(picture.exif, job);
  Directory& directory = tree.chain[0];
  const Page page = plan_page(picture.pixels, directory);
  Segments segments = encode_segments(std::move(picture.pixels), page, tree.dialect, job);
  Rope data;
  for (Buffer& segment : segments.data) data.append(std::move(segment));

  constexpr std::uint64_t room_for_tags = 1 << 24;
  tree.dialect.is_bigtiff =
      data.size() + picture.exif.size() + picture.icc_profile.size() + room_for_tags > UINT32_MAX;
  describe(page, directory, tree.dialect);
  if (picture.resolution) set_resolution(*picture.resolution, directory, tree.dialect);
  directory.set_blocks(TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPBYTECOUNTS, data.parts(), tree.dialect);
  if (!picture.icc_profile.empty()) {
    directory.set(Field::of_bytes(TIFFTAG_ICCPROFILE, TIFF_UNDEFINED,
                                  std::move(picture.icc_profile), tree.dialect));
  }
  Rope file = write_tree(tree.chain, tree.dialect);
  file.keep(std::move(data));
  return file;
}

Rope redraw_pages(const Document& document, const ImageJob& job,
                  const std::function<Pixels(const Page&, MetadataEdit&)>& draw) {
  if (!document.masks.empty()) fail("it has a transparency mask, which would no longer fit it");
  const Dialect dialect = document.tree.dialect;
  std::vector<Directory> chain;
  std::vector<unsigned> dropped = document.tree.damaged_tags;
  Rope data;
  for (const Page& old : document.pages) {
    MetadataEdit edit;
    Pixels pixels = draw(old, edit);
    Directory& directory =
        chain.emplace_back(Directory{.fields = old.directory->fields, .has_next = true});
    std::erase_if(directory.fields, [&](const Field& field) {
      const bool would_mislead = field.tag == photoshop_layers_tag ||
                                 is_outdated_tag(field.tag, edit) ||
                                 !owner_of_hidden_offsets(field.tag).empty();
      if (would_mislead) dropped.push_back(field.tag);
      return would_mislead || (describes_storage(field.tag) && field.tag != TIFFTAG_PAGENUMBER);
    });
    edit_fields(directory, edit);
    if (old.other_channels() > 0)
      job.drop(counted(old.other_channels(), "extra channel"), "its pages are written anew");
    const Page page = plan_page(pixels, directory);
    std::vector<Bytes> strips;
    for (Buffer& strip : encode_segments(std::move(pixels), page, dialect, job).data)
      strips.push_back(data.keep(std::move(strip)));
    describe(page, directory, dialect);
    directory.set_blocks(TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPBYTECOUNTS, std::move(strips), dialect);
  }
  chain.back().has_next = false;
  std::vector<std::string> lost;
  if (!dropped.empty()) lost.push_back(name_tags(dropped));
  if (!document.reduced_copies.empty())
    lost.push_back(counted(document.reduced_copies.size(), "reduced image"));
  if (document.stray_bytes > 0) lost.emplace_back("the data that no tag refers to");
  if (!lost.empty() && job.encoding.strip != Strip::all)
    job.drop(join(lost, ", "), "its pages are written anew");
  Rope file = write_tree(chain, dialect);
  file.keep(std::move(data));
  return file;
}

}  // namespace cudakit::tiff
