#pragma once

#include "cudakit/vector.hpp"
#include "ops/operations.hpp"

namespace cudakit {

/// Any element-wise operation, on files or generated input. It is not for the library to export.
[[gnu::visibility("hidden")]] Report elementwise(ElementOp op, const VectorInput& input,
                                                 const Scalar& scalar, const VectorOutput& output,
                                                 const Options& options);

}  // namespace cudakit
