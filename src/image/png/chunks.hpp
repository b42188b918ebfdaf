// PNG's outermost layer: a signature, then chunks, each with a length, a type and a CRC.
#pragma once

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
};

/// The chunks up to and including IEND. Their CRCs are left to check_crcs().
std::vector<Chunk> read_chunks(Bytes file);

void check_crcs(const std::vector<Chunk>& chunks);

/// Adds a chunk that holds `prefix` and then `data`, which must outlive the rope.
void append_chunk(Rope& rope, std::string_view type, std::string_view prefix, Bytes data = {});

}  // namespace cudakit::png
