// PNG's outermost layer: a signature, then chunks, each with a length, a type and a CRC.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/rope.hpp"

namespace cudakit::png {

constexpr std::string_view signature = "\x89PNG\r\n\x1a\n";

/// A view of a chunk in its file.
struct Chunk {
  Bytes whole;

  [[nodiscard]] std::string_view type() const { return text_of(whole.subspan(4, 4)); }
  [[nodiscard]] Bytes data() const { return whole.subspan(8, whole.size() - 12); }
  [[nodiscard]] bool has_right_crc() const;
};

bool is_chunk_header(std::string_view type, std::size_t length);

inline bool is_ancillary(std::string_view type) {
  return type[0] >= 'a';
}

/// Whether pixels would be wrong or missing without the chunk.
inline bool is_essential(std::string_view type) {
  return !is_ancillary(type) || type == "acTL" || type == "fcTL" || type == "fdAT";
}

/// "the iDOT chunk", "the pHYs, tEXt chunks".
std::string name_chunks(const std::set<std::string_view>& types);

/// The chunks up to and including IEND. Their CRCs are left to check_crcs().
std::vector<Chunk> read_chunks(Bytes file);

/// Of the essential chunks. A Document sees to the others.
void check_crcs(const std::vector<Chunk>& chunks);

/// Adds a chunk that holds `prefix` and then `data`, which must outlive the rope.
void append_chunk(Rope& rope, std::string_view type, std::string_view prefix, Bytes data = {});

}  // namespace cudakit::png
