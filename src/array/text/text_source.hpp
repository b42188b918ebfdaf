#pragma once

#include "array/io/source.hpp"

namespace cudakit::text {

/// Given a type, none of these changes a result. Tests make them small, to put the seams
/// everywhere.
struct ParserLimits {
  std::size_t slab_bytes = 4 << 20;    ///< Read at once.
  std::size_t share_bytes = 64 << 10;  ///< Parsed by one thread.
  bool quick_rows = true;
};

/// Works out the layout, and parses the first slab: a file no longer than that has a known shape.
/// One row or one column has one dimension. With no type given it is f64, unless that slab has only
/// integers, and f64 would round one. If all columns are taken, they are paired by name with those
/// of the `model`.
std::unique_ptr<Source> open_text(InputFile file, const VectorInput& input, ThreadPool& pool,
                                  Log& log, ParserLimits limits = {},
                                  Columns columns = Columns::together,
                                  const Source* model = nullptr);

}  // namespace cudakit::text
