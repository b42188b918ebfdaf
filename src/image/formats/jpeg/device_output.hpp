// Puts the headers around the scans that the GPU has coded.
#pragma once

#include "codec/jpeg/wave.hpp"
#include "image/formats/jpeg/encoder.hpp"

namespace cudakit::jpeg {

/// Everything after SOI, with no metadata. `scans` and `outcome` are what the stages left.
Rope with_headers(Encoder& encoder, const Output& output, std::span<const TableSpec> tables,
                  const ImageOutcome& outcome, Buffer scans);

}  // namespace cudakit::jpeg
