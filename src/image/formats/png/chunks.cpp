#include "image/formats/png/chunks.hpp"

#include <libdeflate.h>

#include <algorithm>

#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit::png {
namespace {

constexpr std::size_t framing = 12;
constexpr std::size_t longest_chunk = 0x7fffffff;

bool is_letter(char character) {
  return (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
}

}  // namespace

bool is_chunk_header(std::string_view type, std::size_t length) {
  return length <= longest_chunk && std::ranges::all_of(type, is_letter);
}

bool Chunk::has_right_crc() const {
  return libdeflate_crc32(0, &whole[4], whole.size() - 8) == read_big(whole, whole.size() - 4, 4);
}

std::string name_chunks(const std::set<std::string_view>& types) {
  constexpr std::size_t most_named = 20;
  std::vector<std::string> names(types.begin(), types.end());
  names.resize(std::min(names.size(), most_named));
  return fmt::format("the {}{} chunk{}", join(names, ", "),
                     types.size() > most_named ? " and other" : "", types.size() > 1 ? "s" : "");
}

std::vector<Chunk> read_chunks(Bytes file) {
  std::vector<Chunk> chunks;
  for (std::size_t at = signature.size(); chunks.empty() || chunks.back().type() != "IEND";) {
    if (file.size() < at + framing)
      fail("the PNG is cut short: it ends at byte {}, before IEND", file.size());
    const std::size_t length = read_big(file, at, 4);
    const std::string_view type = text_of(file.subspan(at + 4, 4));
    if (!is_chunk_header(type, length)) {
      fail("the PNG is corrupt: there is no chunk at byte {}", at);
    }
    if (file.size() < at + framing + length) {
      fail("the PNG is cut short: it ends at byte {}, inside {}", file.size(), type);
    }
    chunks.push_back({file.subspan(at, framing + length)});
    at += framing + length;
  }
  return chunks;
}

void check_crcs(const std::vector<Chunk>& chunks) {
  for (const Chunk& chunk : chunks) {
    if (!is_essential(chunk.type()) || chunk.has_right_crc()) continue;
    fail("the PNG is corrupt: the {} chunk at byte {} has a wrong CRC", chunk.type(),
         chunk.whole.data() - chunks[0].whole.data() + std::ssize(signature));
  }
}

void append_chunk(Rope& rope, std::string_view type, std::string_view prefix, Bytes data) {
  if (prefix.size() + data.size() > longest_chunk) fail("a {} chunk would be over 2 GiB", type);
  std::string head = big_endian(prefix.size() + data.size(), 4);
  head.append(type).append(prefix);
  std::uint32_t crc = libdeflate_crc32(0, &head[4], head.size() - 4);
  if (!data.empty()) crc = libdeflate_crc32(crc, data.data(), data.size());
  rope.append(head);
  rope.refer(data);
  rope.append(big_endian(crc, 4));
}

}  // namespace cudakit::png
