#include "image/formats/tiff/tags.hpp"

#include <tiff.h>

#include <algorithm>
#include <initializer_list>
#include <set>

#include "base/text/phrase.hpp"
#include "base/text/text.hpp"

namespace cudakit::tiff {
namespace {

bool is_among(unsigned tag, std::initializer_list<unsigned> tags) {
  return std::ranges::count(tags, tag) > 0;
}

std::string name_of(unsigned tag) {
  if (is_among(tag, {33550, 33922, 34264, 34735, 34736, 34737})) return "the GeoTIFF tags";
  switch (tag) {
    case TIFFTAG_XMLPACKET: return "XMP";
    case TIFFTAG_RICHTIFFIPTC: return "IPTC";
    case TIFFTAG_ICCPROFILE: return "the ICC profile";
    case TIFFTAG_EXIFIFD: return "the EXIF directory";
    case TIFFTAG_GPSIFD: return "the GPS directory";
    case EXIFTAG_MAKERNOTE: return "the maker note";
    case TIFFTAG_PHOTOSHOP: return "the Photoshop resources";
    case photoshop_layers_tag: return "the Photoshop layers";
    default: return fmt::format("tag {}", tag);
  }
}

}  // namespace

bool locates_data(unsigned tag) {
  return is_among(tag, {TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPBYTECOUNTS, TIFFTAG_TILEOFFSETS,
                        TIFFTAG_TILEBYTECOUNTS, TIFFTAG_FREEOFFSETS, TIFFTAG_FREEBYTECOUNTS}) ||
         (tag >= TIFFTAG_JPEGPROC && tag <= TIFFTAG_JPEGACTABLES);
}

bool describes_storage(unsigned tag) {
  return locates_data(tag) || (tag >= TIFFTAG_SUBFILETYPE && tag <= TIFFTAG_FILLORDER) ||
         (tag >= TIFFTAG_YCBCRCOEFFICIENTS && tag <= TIFFTAG_REFERENCEBLACKWHITE) ||
         (tag >= TIFFTAG_EXTRASAMPLES && tag <= TIFFTAG_SMAXSAMPLEVALUE) ||
         (tag >= TIFFTAG_MATTEING && tag <= TIFFTAG_TILEDEPTH) ||
         is_among(tag, {TIFFTAG_SAMPLESPERPIXEL, TIFFTAG_ROWSPERSTRIP, TIFFTAG_MINSAMPLEVALUE,
                        TIFFTAG_MAXSAMPLEVALUE, TIFFTAG_PLANARCONFIG, TIFFTAG_PAGENUMBER,
                        TIFFTAG_PREDICTOR, TIFFTAG_COLORMAP, TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH,
                        TIFFTAG_SUBIFD, TIFFTAG_JPEGTABLES});
}

std::string_view owner_of_hidden_offsets(unsigned tag) {
  switch (tag) {
    case 33628: return "MetaMorph";
    case 34361: return "FluoView";
    case 34412: return "Zeiss LSM";
    case 65420: return "Hamamatsu NDPI";
    default: return "";
  }
}

bool belongs_in_exif(unsigned tag) {
  const bool is_from_windows = tag == 18246 || tag == 18249 || (tag >= 40091 && tag <= 40095);
  return is_from_windows ||
         is_among(tag, {TIFFTAG_DOCUMENTNAME, TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE, TIFFTAG_MODEL,
                        TIFFTAG_ORIENTATION, TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION,
                        TIFFTAG_RESOLUTIONUNIT, TIFFTAG_SOFTWARE, TIFFTAG_DATETIME, TIFFTAG_ARTIST,
                        TIFFTAG_HOSTCOMPUTER, TIFFTAG_WHITEPOINT, TIFFTAG_PRIMARYCHROMATICITIES,
                        TIFFTAG_COPYRIGHT, TIFFTAG_EXIFIFD, TIFFTAG_GPSIFD});
}

std::string name_tags(const std::vector<unsigned>& tags) {
  std::set<std::string> names;
  for (const unsigned tag : tags) names.insert(name_of(tag));
  return join({names.begin(), names.end()}, ", ");
}

}  // namespace cudakit::tiff
