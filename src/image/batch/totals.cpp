#include "image/batch/totals.hpp"

#include "core/tally.hpp"

namespace cudakit::batch {

void add_to_totals(Report& totals, const Report& part, bool written) {
  add_part(totals, part);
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
