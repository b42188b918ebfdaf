#pragma once

#include "api/elementwise_arithmetic.hpp"

namespace cudakit {

/// Any element-wise operation, on files or generated input. It is not for the library to export.
[[gnu::visibility("hidden")]] Report elementwise(const Formula& formula, const VectorInput& input,
                                                 const VectorOutput& output,
                                                 const Options& options);

}  // namespace cudakit
