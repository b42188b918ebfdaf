#pragma once

#include "api/run.hpp"
#include "image/batch/rule.hpp"

namespace cudakit {

/// Measures the file of a Match.
batch::Rule rule_of(const Correction& correction, const ImageEncoding& encoding, Run& run);

}  // namespace cudakit
