#pragma once

#include "api/run.hpp"
#include "array/statistics/survey.hpp"

namespace cudakit {

/// As statistics(), and not for the library to export. Lines of text are `labelled` with their
/// statistics' names.
[[gnu::visibility("hidden")]] Report reduce_files(const VectorInput& input,
                                                  const Statistics& request,
                                                  const VectorOutput& output, bool labelled,
                                                  const Options& options);

void check_request(const Statistics& request, const gpu::Rung& rung);
/// Fails if there are no values, and the request needs one.
void require_values(std::uint64_t count, const Statistics& request, std::string_view source);
/// Null if the first launch is the ladder's.
const gpu::Rung* first_rung_off_the_ladder(const Statistics& request);

/// Adds a series' answers to the report's `vector`, and the verdict on them to the report.
void conclude(Run& run, const Survey& survey, std::size_t series, const std::string& name);

}  // namespace cudakit
