#include "image/batch/totals.hpp"

#include "core/tally.hpp"

namespace cudakit::batch {

void add_to_totals(Report& totals, const Report& part, bool written) {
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
  if (part.verified && totals.verified.value_or(true)) {
    totals.verified = part.verified;
    totals.mismatch = part.mismatch;
  }
  if (!written || !part.image || !totals.image) return;
  for (std::uint64_t ImageResult::* count :
       {&ImageResult::pixels, &ImageResult::samples, &ImageResult::clipped, &ImageResult::bytes_in,
        &ImageResult::bytes_out}) {
    (*totals.image).*count += (*part.image).*count;
  }
}

void log_outcome(const FileReport& file, Log& log) {
  switch (file.status) {
    case FileStatus::ok:
      return log.write(LogLevel::detail, "done     {} -> {}", file.input, file.output);
    case FileStatus::skipped:
      return log.write(LogLevel::detail, "skipped  {}: {}", file.input, file.message);
    case FileStatus::failed: return log.write(LogLevel::error, "{}", file.message);
  }
}

}  // namespace cudakit::batch
