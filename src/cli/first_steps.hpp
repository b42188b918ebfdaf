// What a newcomer sees on a terminal, beside the result of a job on generated input.
#pragma once

#include "cli/request.hpp"

namespace cudakit::cli {

/// Gives "c[7] = 0.25 + 0.5 = " for each index. Empty where the result is no such plain sum or
/// product.
decltype(VectorOutput::label) label_with_inputs(const Request& request);

/// The command that teaches the most after this one, and what it will show. May be empty.
std::string suggest_next(const Request& request, const Report& report);

}  // namespace cudakit::cli
