// Well-known formats other than .npy, raw and text. Most are here only for an error to name them.
#pragma once

#include <optional>
#include <string_view>

#include "cudakit/vector.hpp"

namespace cudakit {

struct ForeignFormat {
  std::string_view name;        ///< To follow "it is".
  std::string_view extensions;  ///< With spaces between them.
  std::string_view magic{};
  std::size_t magic_at = 0;
  std::string_view compressor{};  ///< Its program, if it only wraps another file.
  std::optional<VectorFormat> read_as{};
};

/// By a file's first bytes; its name only tells apart those that start alike. Null if there is
/// none.
const ForeignFormat* foreign_format_of(std::string_view start, std::string_view path);

const ForeignFormat* foreign_format_named_by(std::string_view path);

}  // namespace cudakit
