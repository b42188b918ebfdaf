#include "image/formats/tiff/kinds.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit::tiff {
namespace {

constexpr unsigned linear_raw = 34892;

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> kind, Args&&... args) {
  fail("a TIFF {} is not supported", fmt::format(kind, std::forward<Args>(args)...));
}

std::string name_of_compression(unsigned compression) {
  switch (compression) {
    case COMPRESSION_CCITTRLE:
    case COMPRESSION_CCITTFAX3:
    case COMPRESSION_CCITTFAX4: return "CCITT fax";
    case COMPRESSION_OJPEG: return "old-style JPEG";
    case COMPRESSION_PIXARLOG: return "PixarLog";
    case COMPRESSION_THUNDERSCAN: return "ThunderScan";
    case COMPRESSION_LERC: return "LERC";
    case COMPRESSION_WEBP: return "WebP";
    case COMPRESSION_JXL: return "JPEG XL";
    case 33003:  // Aperio's two.
    case 33005:
    case COMPRESSION_JP2000: return "JPEG 2000";
    default: return fmt::format("method {}", compression);
  }
}

[[noreturn]] void refuse_compression(unsigned compression) {
  refuse("compressed with {}", name_of_compression(compression));
}

void refuse_other_colours(const Page& page) {
  switch (page.photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
      if (page.other_channels() > 0) refuse("of {} bands that are not RGB", page.stored.channels);
      break;
    case PHOTOMETRIC_RGB: break;
    case PHOTOMETRIC_PALETTE:
      if (page.stored.channels > 1) refuse("with both a palette and alpha");
      break;
    case PHOTOMETRIC_YCBCR:
      if (page.compression == COMPRESSION_OJPEG) refuse_compression(page.compression);
      if (!page.is_lossy() || page.is_planar || page.stored.channels != 3)
        refuse("in YCbCr, other than as three interleaved channels of JPEG,");
      break;
    case PHOTOMETRIC_SEPARATED: refuse("in CMYK or other inks");
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_ITULAB: refuse("in Lab colour");
    case PHOTOMETRIC_LOGL:
    case PHOTOMETRIC_LOGLUV: refuse("in LogLuv");
    default: refuse("with photometric interpretation {}", page.photometric);
  }
  if (page.stored.channels < page.colours()) fail("the TIFF is damaged: it has too few channels");
}

void refuse_other_samples(const Page& page) {
  const Field* formats = page.directory->find(TIFFTAG_SAMPLEFORMAT);
  for (std::size_t k = 0; formats != nullptr && k < formats->count(); ++k) {
    switch (formats->number(k)) {
      case SAMPLEFORMAT_UINT:
      case SAMPLEFORMAT_VOID: break;
      case SAMPLEFORMAT_INT: refuse("of signed samples");
      case SAMPLEFORMAT_IEEEFP: refuse("of floating-point samples");
      default: refuse("of complex samples");
    }
  }
  const Field* depths = page.directory->find(TIFFTAG_BITSPERSAMPLE);
  for (std::size_t k = 0; depths != nullptr && k < depths->count(); ++k) {
    if (k < page.stored.channels && depths->number(k) != page.depth)
      refuse("whose channels differ in depth");
  }
  const bool is_small_index =
      page.has_palette() && std::has_single_bit(page.depth) && page.depth < 8;
  if (page.depth != 8 && (page.is_lossy() || (page.depth != 16 && !is_small_index))) {
    refuse("of {} a sample{}", counted(page.depth, "bit"),
           page.depth == 1 ? " (black and white)" : "");
  }
}

}  // namespace

bool marks_raw_file(unsigned tag) {
  constexpr std::array<unsigned, 4> tags{TIFFTAG_DNGVERSION, TIFFTAG_DNGPRIVATEDATA,
                                         TIFFTAG_CFAPATTERN, TIFFTAG_CFAREPEATPATTERNDIM};
  return std::ranges::count(tags, tag) > 0;
}

void refuse_raw_file(const Directory& directory, Bytes file) {
  // Sony's, Samsung's two, Nikon's, Kodak's and Pentax's.
  constexpr std::array<std::uint64_t, 6> compressions{32767, 32769, 32770, 34713, 65000, 65535};
  const std::string_view after_header = text_of(file).substr(8);
  const std::uint64_t photometric = directory.number(TIFFTAG_PHOTOMETRIC, 0);
  // A developed picture may have had its raw file's tags copied to it.
  const bool has_raw_tags = photometric != PHOTOMETRIC_RGB &&
                            std::ranges::any_of(directory.fields, marks_raw_file, &Field::tag);
  std::string_view kind;
  if (directory.find(TIFFTAG_DNGVERSION) != nullptr) {
    kind = "DNG";
  } else if (after_header.starts_with("CR\x02")) {
    kind = "Canon CR2";
  } else if (after_header.starts_with("IIIICwaR") || after_header.starts_with("MMMMRawC")) {
    kind = "Phase One IIQ";
  } else if (photometric == PHOTOMETRIC_CFA || photometric == linear_raw || has_raw_tags ||
             std::ranges::count(compressions, directory.number(TIFFTAG_COMPRESSION, 0)) > 0) {
    kind = "NEF, ARW or the like";
  } else {
    return;
  }
  fail("it is a camera's raw file ({}), which is not supported; develop it first", kind);
}

void refuse_hidden_stack(const Directory& first, std::size_t pages) {
  constexpr unsigned metamorph_planes = 33629;
  constexpr std::string_view key = "\nimages=";
  if (const Field* planes = first.find(metamorph_planes); planes && planes->count() > pages)
    refuse("that is a MetaMorph stack (STK)");
  std::string_view text = text_of(first.value(TIFFTAG_IMAGEDESCRIPTION));
  const std::size_t at = text.find(key);
  if (!text.starts_with("ImageJ=") || at == std::string_view::npos) return;
  text.remove_prefix(at + key.size());
  if (whole_number<std::size_t>(text.substr(0, text.find('\n'))).value_or(0) > pages)
    refuse("that is an ImageJ stack with one directory for all its images");
}

void refuse_other_kinds(const Page& page) {
  refuse_other_colours(page);
  refuse_other_samples(page);
  if (page.directory->number(TIFFTAG_IMAGEDEPTH, 1) > 1) refuse("that is a volume");
  if (page.has_palette()) {
    const Field* palette = page.directory->find(TIFFTAG_COLORMAP);
    if (palette == nullptr || palette->type != TIFF_SHORT || palette->count() != 3U << page.depth)
      fail("the TIFF is damaged: it has no valid palette");
  }
}

double largest_expansion(unsigned compression) {
  switch (compression) {
    case COMPRESSION_NONE: return 1;
    case COMPRESSION_PACKBITS: return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE: return 1032;
    case COMPRESSION_LZW: return 4096;
    case COMPRESSION_LZMA:
    case COMPRESSION_JPEG:
    case COMPRESSION_ZSTD: return 32768;
    default: refuse_compression(compression);
  }
}

}  // namespace cudakit::tiff
