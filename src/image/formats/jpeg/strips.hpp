// Working on a few rows at a time, which stay in the core's cache from one step to the next.
#pragma once

#include "base/rope.hpp"
#include "image/formats/jpeg/decoder.hpp"

namespace cudakit::jpeg {

Histogram count_in_strips(Decoder& decoder, const ImageJob& job);

/// What encode() gives; nothing if the file is to keep its bytes.
using Recoded = std::optional<Rope>;

Recoded recode_in_strips(Decoder& decoder, std::size_t old_size, const ImageJob& job);

/// For a tone that is a table, on all of the job's threads, with no RGB in memory. Nothing, with
/// nothing reported, for an image that must be recoded another way.
std::optional<Recoded> recode_in_bands(Decoder& decoder, std::size_t old_size, const ImageJob& job);

}  // namespace cudakit::jpeg
