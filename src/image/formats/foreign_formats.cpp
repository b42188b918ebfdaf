#include "image/formats/foreign_formats.hpp"

#include <algorithm>
#include <array>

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
    {"Canon raw", "ftypcrx ", 4},
    {"MP4 or QuickTime video", "ftyp", 4},
    {"JPEG XL", "\0\0\0\x0cJXL "sv},
    {"JPEG XL", "\xff\x0a"},
    {"JPEG 2000", "\0\0\0\x0cjP  "sv},
    {"JPEG 2000", "\xff\x4f\xff\x51"},
    {"JPEG XR", "II\xbc"},
    {"GIF", "GIF87a"},
    {"GIF", "GIF89a"},
    {"Fujifilm raw", "FUJIFILMCCD-RAW"},
    {"Olympus raw", "IIRO"},
    {"Panasonic raw", "IIU\0"sv},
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

}  // namespace

std::optional<std::string_view> foreign_format_of(Bytes start) {
  const std::string_view text = text_of(start);
  const auto matches = [&](const Signature& signature) {
    return text.size() >= signature.at && text.substr(signature.at).starts_with(signature.bytes);
  };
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
