// Which curve a file's samples are on.
#pragma once

#include <memory>

#include "core/transfer_curve.hpp"
#include "image/metadata/metadata.hpp"

namespace cudakit {

/// Null for sRGB's, and for one that no 8-bit sample could tell from it. Fails on a curve that
/// cudakit does not know.
std::shared_ptr<const TransferCurve> curve_of(const Metadata& metadata);

}  // namespace cudakit
