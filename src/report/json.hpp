// A report as JSON, for scripts. docs/cli.md lists the keys.
#pragma once

#include <string>
#include <vector>

#include "cudakit/report.hpp"
#include "gpu/gpu.hpp"

namespace cudakit {

/// `error` is why the job stopped; empty if it did not.
std::string to_json(const Report& report, const std::string& error, bool verbose);

std::string to_json(const gpu::DriverInfo& driver, const std::vector<gpu::Properties>& gpus,
                    const std::vector<std::string>& warnings);

}  // namespace cudakit
