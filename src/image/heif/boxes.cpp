#include "image/heif/boxes.hpp"

#include <algorithm>
#include <initializer_list>

#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "image/pixels.hpp"

namespace cudakit::heif {
namespace {

struct Box {
  std::string_view type;
  Bytes data;
};

bool has_brand(Bytes start, std::initializer_list<std::string_view> brands) {
  if (start.size() < 12 || text_of(start.subspan(4, 4)) != "ftyp") return false;
  const std::string_view box = text_of(start).substr(0, read_big(start, 0, 4));
  for (std::size_t at = 8; at + 4 <= box.size(); at += 4) {
    if (std::ranges::count(brands, box.substr(at, 4)) > 0) return true;
  }
  return false;
}

/// It stops at a box that does not fit, since phones append data that is no box.
std::vector<Box> split_boxes(Bytes bytes) {
  std::vector<Box> boxes;
  while (bytes.size() >= 8) {
    const std::string_view type = text_of(bytes.subspan(4, 4));
    std::uint64_t size = read_big(bytes, 0, 4);
    const std::size_t header = size == 1 && bytes.size() >= 16 ? 16 : 8;
    if (header == 16) size = std::uint64_t{read_big(bytes, 8, 4)} << 32 | read_big(bytes, 12, 4);
    if (size == 0) size = bytes.size();
    if (size > bytes.size() && (type == "meta" || type == "mdat"))
      fail("the file is cut short, in its {} box", type);
    if (size < header || size > bytes.size()) break;
    boxes.push_back({type, bytes.first(size).subspan(header)});
    bytes = bytes.subspan(size);
  }
  return boxes;
}

std::vector<Box> children_of(const std::vector<Box>& boxes, std::string_view type,
                             std::size_t header = 0) {
  const auto found = std::ranges::find(boxes, type, &Box::type);
  if (found == boxes.end() || found->data.size() < header) return {};
  return split_boxes(found->data.subspan(header));
}

}  // namespace

Family family_of(Bytes start) {
  if (has_brand(start, {"avif", "avis"})) return Family::avif;
  const bool is_heif = has_brand(start, {"heic", "heix", "hevc", "hevx", "mif1", "msf1"});
  return is_heif && !has_brand(start, {"crx "}) ? Family::heic : Family::none;
}

Survey survey_boxes(Bytes file) {
  constexpr std::size_t version_size = 4;
  const std::vector<Box> top = split_boxes(file);
  Survey survey{.is_sequence = has_brand(file, {"avis", "hevc", "hevx", "msf1"}) &&
                               std::ranges::count(top, "moov", &Box::type) > 0};
  std::vector<bool> greys;
  for (const auto& [type, data] :
       children_of(children_of(children_of(top, "meta", version_size), "iprp"), "ipco")) {
    if (type == "ispe" && data.size() >= version_size + 8) {
      const ImageShape size{read_big(data, 4, 4), read_big(data, 8, 4), 3};
      survey.largest = std::ranges::max(survey.largest, size, {}, area_of);
      survey.longest_side = std::max({survey.longest_side, size.width, size.height});
    }
    if (type == "hvcC" && data.size() > 16) greys.push_back((data[16] & 3) == 0);
    if (type == "av1C" && data.size() > 2) greys.push_back((data[2] & 0x10) != 0);
    if (type == "imir" && !data.empty())
      survey.mirrors.emplace_back(bytes_of(type).data(), data.data() + data.size());
  }
  survey.is_grey = !greys.empty() && std::ranges::count(greys, false) == 0;
  return survey;
}

}  // namespace cudakit::heif
