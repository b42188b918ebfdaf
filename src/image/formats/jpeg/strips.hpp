// Working on a few rows at a time, which stay in the core's cache from one step to the next.
#pragma once

#include "base/rope.hpp"
#include "image/formats/jpeg/decoder.hpp"

namespace cudakit::jpeg {

Histogram count_in_strips(Decoder& decoder, const ImageJob& job);

/// As encode(); nothing if the file is to keep its bytes.
std::optional<Rope> recode_in_strips(Decoder& decoder, std::size_t old_size, const ImageJob& job);

}  // namespace cudakit::jpeg
