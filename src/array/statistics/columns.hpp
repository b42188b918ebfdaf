#pragma once

#include "array/io/chunk_stream.hpp"
#include "array/statistics/survey.hpp"

namespace cudakit {

/// Takes apart a chunk whose elements go round that many columns, and calls `take` with each.
void for_each_column(Chunk& chunk, DType dtype, std::size_t columns,
                     const std::function<void(const Stretch&)>& take);

}  // namespace cudakit
