// Where a request puts its outputs, and in what format.
#pragma once

#include "image/batch/discover.hpp"
#include "image/format.hpp"

namespace cudakit::batch {

/// Fails on options that are out of range, or contradict each other.
void check_request(const ImageFiles& request, Purpose purpose);

/// Null if each file keeps its own.
const ImageFormat* target_of(const ImageFiles& request);

std::string output_for(const ImageFiles& request, const ImageFormat* target, const Found& input);

/// The input's path within a named folder, under another.
std::string path_under(const std::string& folder, const Found& input);

}  // namespace cudakit::batch
