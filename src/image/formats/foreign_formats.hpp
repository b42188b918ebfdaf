// Well-known formats that cudakit cannot read, so that a message can name them.
#pragma once

#include <optional>
#include <string_view>

#include "base/buffer.hpp"

namespace cudakit {

/// `start` is a file, or its first bytes.
std::optional<std::string_view> foreign_format_of(Bytes start);

}  // namespace cudakit
