#include "image/foreign_formats.hpp"

#include <algorithm>
#include <array>

#include "base/byte_order.hpp"

namespace cudakit {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view name;
  std::string_view bytes;
  std::size_t at = 0;
};

// The first match counts.
constexpr auto signatures = std::to_array<Signature>({
    {"JPEG XL", "\0\0\0\x0cJXL "sv},
    {"JPEG XL", "\xff\x0a"},
    {"JPEG 2000", "\0\0\0\x0cjP  "sv},
    {"JPEG 2000", "\xff\x4f\xff\x51"},
    {"JPEG XR", "II\xbc"},
    {"GIF", "GIF87a"},
    {"GIF", "GIF89a"},
    {"WebP", "WEBP", 8},
    {"Canon raw", "CR\x02\0"sv, 8},
    {"Fujifilm raw", "FUJIFILMCCD-RAW"},
    {"Olympus raw", "IIRO"},
    {"Panasonic raw", "IIU\0"sv},
    {"TIFF", "II*\0"sv},
    {"TIFF", "MM\0*"sv},
    {"BigTIFF", "II+\0"sv},
    {"BigTIFF", "MM\0+"sv},
    {"Photoshop PSD", "8BPS"},
    {"GIMP XCF", "gimp xcf"},
    {"PDF", "%PDF-"},
    {"PostScript", "%!PS"},
    {"OpenEXR", "\x76\x2f\x31\x01"},
    {"Radiance HDR", "#?RADIANCE"},
    {"Radiance HDR", "#?RGBE"},
    {"PFM", "PF\n"},
    {"PFM", "Pf\n"},
    {"QOI", "qoif"},
    {"DDS", "DDS "},
    {"KTX", "\xabKTX"},
    {"FITS", "SIMPLE  ="},
    {"DICOM", "DICM", 128},
    {"MNG", "\x8aMNG"},
    {"Apple ICNS", "icns"},
    {"AVI video", "AVI ", 8},
    {"Matroska or WebM video", "\x1a\x45\xdf\xa3"},
    {"ZIP", "PK\x03\x04"},
    {"gzip", "\x1f\x8b"},
    {"NumPy .npy", "\x93NUMPY"},
    {"ICO", "\0\0\1\0"sv},
});

/// The brands in the `ftyp` box of an ISO media file. The general ones come last.
constexpr auto brands = std::to_array<Signature>({
    {"AVIF", "avif"},
    {"AVIF", "avis"},
    {"HEIC", "heic"},
    {"HEIC", "heix"},
    {"HEIC", "hevc"},
    {"Canon raw", "crx "},
    {"HEIF", "mif1"},
    {"HEIF", "msf1"},
});

std::string_view name_of_media(Bytes start) {
  const std::string_view box = text_of(start).substr(0, read_big(start, 0, 4));
  const auto* found = std::ranges::find_if(brands, [&](const Signature& brand) {
    return box.find(brand.bytes) != std::string_view::npos;
  });
  return found == brands.end() ? "MP4 or QuickTime video" : found->name;
}

}  // namespace

std::optional<std::string_view> foreign_format_of(Bytes start) {
  const std::string_view text = text_of(start);
  const auto matches = [&](const Signature& signature) {
    return text.size() >= signature.at && text.substr(signature.at).starts_with(signature.bytes);
  };
  if (matches({"", "ftyp", 4})) return name_of_media(start);
  if (const auto* found = std::ranges::find_if(signatures, matches); found != signatures.end())
    return found->name;
  const std::size_t first = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  if (first == std::string_view::npos || text[first] != '<') return std::nullopt;
  // A web page may have an <svg> in it.
  const std::size_t page = std::min(text.find("<html"), text.find("<HTML"));
  if (text.find("<svg") < page) return "SVG";
  if (page != std::string_view::npos) return "HTML";
  return std::nullopt;
}

}  // namespace cudakit
