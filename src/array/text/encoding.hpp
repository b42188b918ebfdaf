#pragma once

#include <string>

#include "base/buffer.hpp"

namespace cudakit::text {

/// UTF-8 or UTF-16 as UTF-8 with no byte-order mark, in `storage` if it had to be converted.
/// Other encodings pass through: they spell numbers alike.
std::string_view decode(Bytes file, std::string& storage);

/// A name in UTF-8, from that or Windows-1252.
std::string decode_name(std::string_view name);

/// Ignoring the case of any letter.
bool same_name(std::string_view a, std::string_view b);

}  // namespace cudakit::text
