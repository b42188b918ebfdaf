#include "image/formats/png/ancillary.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/byte_order.hpp"
#include "base/text/text.hpp"
#include "image/formats/png/zlib_stream.hpp"
#include "image/metadata/orientation.hpp"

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

/// Whether the image would look different without it.
bool affects_look(std::string_view type) {
  constexpr std::array types{"tRNS", "iCCP", "sRGB", "gAMA", "cHRM",
                             "cICP", "mDCV", "cLLI", "sBIT"};
  return is_essential(type) || std::ranges::count(types, type) > 0;
}

/// The packet of an iTXt chunk, after its keyword; nothing if that is damaged.
std::optional<std::string> read_xmp(std::string_view rest) {
  constexpr std::size_t largest_packet = 64 << 20;
  // Whether it is compressed, and how; then a language and a keyword in it, each with a NUL.
  const std::size_t language_end = rest.find('\0', 2);
  const std::size_t keyword_end =
      language_end == rest.npos ? rest.npos : rest.find('\0', language_end + 1);
  if (keyword_end == rest.npos) return std::nullopt;
  const std::string_view packet = rest.substr(keyword_end + 1);
  return rest[0] == 0 ? std::string(packet) : inflate_up_to(bytes_of(packet), largest_packet);
}

/// Adds a text chunk as the edit leaves it. False if it holds another program's copy of the EXIF,
/// or anything else that cannot be edited.
bool append_text(Rope& rope, const Chunk& chunk, const MetadataEdit& edit) {
  const std::string_view data = text_of(chunk.data());
  const std::string keyword(data.substr(0, data.find('\0')));
  if (keyword == "XML:com.adobe.xmp") {
    const bool is_sound = chunk.type() == "iTXt" && keyword.size() < data.size();
    std::optional<std::string> packet =
        is_sound ? read_xmp(data.substr(keyword.size() + 1)) : std::nullopt;
    if (!packet) return false;
    const std::string before = *packet;
    edit_xmp(*packet, edit);
    *packet == before ? rope.refer(chunk.whole)
                      : append_chunk(rope, "iTXt", keyword + std::string(5, '\0') + *packet);
  } else if (const std::string name = lower_case(keyword); name.starts_with("raw profile type") &&
                                                           !name.ends_with("icc") &&
                                                           !name.ends_with("icm")) {
    return false;
  } else if (const std::optional<unsigned> number = new_number_for(keyword, edit)) {
    append_chunk(rope, "tEXt", keyword + '\0' + std::to_string(*number));
  } else if (!is_outdated_property(keyword, edit)) {
    rope.refer(chunk.whole);
  }
  return true;
}

}  // namespace

Rope edit_metadata(Bytes file, const MetadataEdit& edit, const ImageJob& job) {
  Rope rope;
  rope.refer(bytes_of(signature));
  std::set<std::string_view> unknown;
  const std::vector<Chunk> chunks = read_chunks(file);
  for (const Chunk& chunk : chunks) {
    const std::string_view type = chunk.type();
    std::string data(type == "eXIf" || type == "pHYs" ? text_of(chunk.data()) : "");
    if (edit.strip == Strip::all && !affects_look(type)) continue;
    if (type == "eXIf") {
      edit_exif(data, edit);
      append_chunk(rope, type, data);
    } else if (type == "pHYs" && data.size() == 9 && swaps_sides(edit.old_orientation)) {
      append_chunk(rope, type, data.substr(4, 4) + data.substr(0, 4) + data[8]);
    } else if (type == "tEXt" || type == "zTXt" || type == "iTXt") {
      if (!append_text(rope, chunk, edit)) unknown.insert(type);
    } else if (edit.hides_location() && is_ancillary(type) && look_up(type) == nullptr) {
      unknown.insert(type);
    } else {
      rope.refer(chunk.whole);
    }
  }
  if (!unknown.empty())
    job.drop(name_chunks(unknown),
             edit.hides_location() ? may_hold_location : "a copy of the old EXIF is there");
  const Bytes last = chunks.back().whole;
  rope.refer(job.kept_trailer({last.data() + last.size(), file.data() + file.size()}));
  return rope;
}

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
