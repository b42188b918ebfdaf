// A sweep's report as JSON: what --json prints, and compare reads. Its `schema` is its version.
#pragma once

#include "sweep/compare.hpp"

namespace cudakit::sweep {

/// One line.
std::string to_json(const SweepReport& report, const std::vector<std::string>& warnings = {});
/// `warnings` include the comparison's own.
std::string to_json(const Comparison& comparison, const std::vector<std::string>& warnings);

/// `name` is the file's, for errors.
SweepReport parse_report(std::string_view text, const std::string& name);
/// Of a sweep that was run.
SweepReport load_report(const std::string& path);

/// The `error` of a sweep that ran to its end. Empty if no row is wrong.
std::string describe_wrong_rows(const SweepReport& report);

}  // namespace cudakit::sweep
