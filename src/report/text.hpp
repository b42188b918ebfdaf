// A report as lines for people. They are safe to print as they are.
#pragma once

#include <string>
#include <vector>

#include "cudakit/report.hpp"
#include "gpu/gpu.hpp"
#include "report/table.hpp"

namespace cudakit {

/// The log of a finished job: device, launch, times and speed.
Lines describe_run(const Report& report);
/// The same for one image file, in three lines, since a shell loop shows them for each.
Lines describe_one_file(const Report& report);

/// What a dry run prints. `verbose` adds who takes each element.
Lines describe_plan(const Report& report, bool verbose);

Lines describe_devices(const gpu::DriverInfo& driver, const std::vector<gpu::Properties>& gpus);

const char* name_of(HostMemory memory);

/// "13.0" for CUDA's 13000.
std::string format_cuda_version(int version);

/// Nothing where no kernel was timed.
std::optional<double> bandwidth_gbs(const Report& report);

}  // namespace cudakit
