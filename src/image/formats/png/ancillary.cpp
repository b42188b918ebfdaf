#include "image/formats/png/ancillary.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/byte_order.hpp"
#include "base/text/phrase.hpp"
#include "image/formats/png/zlib_stream.hpp"

namespace cudakit::png {
namespace {

enum Place { before_palette, before_image, anywhere };

struct KnownChunk {
  std::string_view type;
  Place place;
  std::size_t length = 0;  ///< 0 if it varies.
  bool repeats = false;
};

// Those of the specification's third edition, and of its registered extensions.
constexpr auto known_chunks = std::to_array<KnownChunk>({
    {"cHRM", before_palette, 32}, {"cICP", before_palette, 4},     {"gAMA", before_palette, 4},
    {"iCCP", before_palette},     {"sBIT", before_palette},        {"sRGB", before_palette, 1},
    {"mDCV", before_palette, 24}, {"cLLI", before_palette, 8},     {"bKGD", before_image},
    {"hIST", before_image},       {"tRNS", before_image},          {"pHYs", before_image, 9},
    {"oFFs", before_image, 9},    {"pCAL", before_image},          {"sCAL", before_image},
    {"sTER", before_image, 1},    {"sPLT", before_image, 0, true}, {"acTL", before_image, 8},
    {"fcTL", anywhere, 26, true}, {"fdAT", anywhere, 0, true},     {"eXIf", anywhere},
    {"tIME", anywhere, 7},
});

const KnownChunk* look_up(std::string_view type) {
  const auto* found = std::ranges::find(known_chunks, type, &KnownChunk::type);
  return found == known_chunks.end() ? nullptr : found;
}

bool has_right_length(const Chunk& chunk, const KnownChunk& known, const Document& document) {
  const std::size_t length = chunk.data().size();
  const std::size_t channels = document.layout().shape.channels;
  const std::size_t colours = document.has_palette || channels >= 3 ? 3 : 1;
  if (known.type == "sBIT") return length == (document.has_palette ? 3 : channels);
  if (known.type == "bKGD") return length == (document.has_palette ? 1 : 2 * colours);
  if (known.type != "tRNS") return known.length == 0 || length == known.length;
  if (!document.has_palette) return channels == colours && length == 2 * colours;
  return length > 0 && 3 * length <= document.find("PLTE").value_or(Bytes()).size();
}

/// iCCP holds a name, a NUL, a method's number and a zlib stream.
std::string read_profile(Bytes chunk) {
  constexpr std::size_t largest_profile = 16 << 20;
  const std::size_t name_end = text_of(chunk).find('\0');
  if (name_end == std::string_view::npos || name_end + 2 > chunk.size()) return "";
  return inflate_up_to(chunk.subspan(name_end + 2), largest_profile).value_or("");
}

/// Empty if it is absent, or has another length.
Bytes find_sized(const Document& document, std::string_view type, std::size_t length) {
  const Bytes data = document.find(type).value_or(Bytes());
  return data.size() == length ? data : Bytes();
}

/// In the specification's order of precedence.
std::optional<ColourSpace> find_colour_space(const Document& document, bool has_profile) {
  if (const Bytes codes = find_sized(document, "cICP", 4); !codes.empty())
    return ColourSpace{codes[0], codes[1], codes[3] != 0};
  if (has_profile || document.find("sRGB")) return std::nullopt;
  ColourSpace space;
  // As in libpng, a gamma that no display could have is a mistake.
  if (const Bytes gamma = find_sized(document, "gAMA", 4);
      !gamma.empty() && read_big(gamma, 0, 4) >= 1'000 && read_big(gamma, 0, 4) <= 10'000'000)
    space.gamma = 1e5 / read_big(gamma, 0, 4);
  if (const Bytes xy = find_sized(document, "cHRM", 32); !xy.empty()) {
    Chromaticities read{};
    for (std::size_t k = 0; k < read.size(); ++k) read[k] = read_big(xy, 4 * k, 4) / 1e5;
    const auto is_near = [](double a, double b) { return std::abs(a - b) < 0.001; };
    if (read[1] > 0 && !std::ranges::equal(read, srgb_chromaticities, is_near))
      space.chromaticities = read;
  }
  return space;
}

}  // namespace

bool is_unknown_and_unsafe_to_copy(std::string_view type) {
  return is_ancillary(type) && type[3] < 'a' && look_up(type) == nullptr;
}

std::vector<std::string> find_ancillary_flaws(const Document& document) {
  std::map<std::string_view, std::string_view> flaws;
  std::set<std::string_view> seen;
  Place here = before_palette;
  for (const Chunk& chunk : document.chunks) {
    if (chunk.type() == "PLTE") here = std::max(here, before_image);
    if (chunk.type() == "IDAT") here = anywhere;
    const KnownChunk* known = look_up(chunk.type());
    if (known == nullptr) continue;
    if (!seen.insert(known->type).second && !known->repeats) {
      flaws.emplace(known->type, "is repeated");
    } else if (here > known->place) {
      flaws.emplace(known->type, "is out of place");
    } else if (!has_right_length(chunk, *known, document)) {
      flaws.emplace(known->type, "has a length that does not suit the image");
    }
  }
  std::vector<std::string> sentences;
  sentences.reserve(flaws.size());
  for (const auto& [type, flaw] : flaws)
    sentences.push_back(fmt::format("its {} chunk {}, so viewers may ignore it", type, flaw));
  return sentences;
}

Metadata read_metadata(const Document& document) {
  Metadata metadata;
  metadata.exif = without_exif_name(text_of(document.find("eXIf").value_or(Bytes())));
  if (const auto chunk = document.find("iCCP")) {
    metadata.icc_profile = read_profile(*chunk);
    if (metadata.icc_profile.empty())
      metadata.others.emplace_back("the ICC profile (damaged, or over 16 MiB)");
  }
  metadata.colour_space = find_colour_space(document, !metadata.icc_profile.empty());
  if (const Bytes size = find_sized(document, "pHYs", 9); !size.empty() && size[8] == 1)
    metadata.resolution = Resolution::per_metre(read_big(size, 0, 4), read_big(size, 4, 4));

  constexpr std::array carried{"eXIf", "iCCP", "tRNS", "cICP", "sRGB", "gAMA", "cHRM"};
  std::set<std::string_view> types = document.damaged;
  for (const Chunk& chunk : document.chunks) {
    const std::string_view type = chunk.type();
    const bool is_carried =
        std::ranges::count(carried, type) > 0 || (type == "pHYs" && metadata.resolution);
    if (is_ancillary(type) && !is_carried) types.insert(type);
  }
  if (!types.empty()) metadata.others.push_back(name_chunks(types));
  if (!document.trailer.empty()) metadata.others.emplace_back("the data after the image");
  return metadata;
}

}  // namespace cudakit::png
