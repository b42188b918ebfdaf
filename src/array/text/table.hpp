#pragma once

#include <string>
#include <vector>

#include "array/array.hpp"
#include "base/thread_pool.hpp"

namespace cudakit::text {

struct Table {
  Array array;  ///< One row or one column has one dimension.
  std::vector<std::string> notes;
  std::string warning;
};

/// Errors leave the file's name to the caller. With `input.skip_nan`, an empty cell is NaN.
Table read_table(Bytes file, const VectorInput& input, ThreadPool& pool);

}  // namespace cudakit::text
