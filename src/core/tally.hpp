// Adding to a report.
#pragma once

#include <algorithm>
#include <string_view>

#include "cudakit/report.hpp"

namespace cudakit {

/// The first launch is described, and the rest are counted.
inline void add_launch(Report& report, const LaunchReport& launch) {
  if (report.launch) {
    report.launch->count += launch.count;
  } else {
    report.launch = launch;
  }
}

inline void add_kernel_time(Timing& timing, std::string_view name, double ms) {
  auto found = std::ranges::find(timing.kernels, name, &KernelTime::name);
  if (found == timing.kernels.end()) found = timing.kernels.insert(found, {std::string(name)});
  found->ms += ms;
}

}  // namespace cudakit
