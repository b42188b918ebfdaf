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

/// The stages after start-up, summed.
inline double working_ms(const Timing& ms) {
  return ms.read + ms.upload + ms.kernel + ms.download + ms.verify + ms.write;
}

/// Adds the times, bytes and launches of a part of the job.
inline void add_part(Report& totals, const Report& part) {
  for (double Timing::* stage : {&Timing::startup, &Timing::read, &Timing::upload, &Timing::kernel,
                                 &Timing::download, &Timing::verify, &Timing::write}) {
    // The start-up time is left alone while another thread is still starting CUDA.
    if (part.timing_ms.*stage > 0) totals.timing_ms.*stage += part.timing_ms.*stage;
  }
  totals.kernel_bytes += part.kernel_bytes;
  totals.fits_in_cache |= part.fits_in_cache;
  if (part.launch) add_launch(totals, *part.launch);
  for (const KernelTime& kernel : part.timing_ms.kernels)
    add_kernel_time(totals.timing_ms, kernel.name, kernel.ms);
}

}  // namespace cudakit
