#include "cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/stopwatch.hpp"

namespace cudakit::cli {
namespace {

std::string with_bar(const Progress& progress, double seconds, const std::string& facts) {
  constexpr double width = 20;
  const double share =
      std::min(static_cast<double>(progress.done) / static_cast<double>(progress.total), 1.0);
  const long left = share > 0 ? std::lround(seconds / share - seconds) : 0;
  return fmt::format("[{:-<20}] {}, {}:{:02} left",
                     std::string(static_cast<std::size_t>(width * share), '#'), facts, left / 60,
                     left % 60);
}

}  // namespace

std::string describe_batch_progress(const Progress& progress, double seconds) {
  return with_bar(progress, seconds,
                  fmt::format("{}/{} files, {:.0f} MP/s", progress.done, progress.total,
                              static_cast<double>(progress.pixels) / 1e6 / seconds));
}

std::string describe_vector_progress(const Progress& progress, double seconds) {
  if (seconds < 0.5) return "";
  const double millions = static_cast<double>(progress.done) / 1e6;
  const std::string facts =
      fmt::format("{:.1f} M values, {:.1f} M/s", millions, millions / seconds);
  return progress.total == 0 ? facts : with_bar(progress, seconds, facts);
}

void show_progress(Request& request, Logger& logger, DescribeProgress describe) {
  if (request.quiet || isatty(STDERR_FILENO) == 0) return;
  request.options.progress = [&logger, describe, watch = Stopwatch(),
                              next_ms = 0.0](const Progress& progress) mutable {
    constexpr double interval_ms = 100;
    const double now_ms = watch.milliseconds();
    if (now_ms < next_ms || progress.done == progress.total) return;
    next_ms = now_ms + interval_ms;
    if (const std::string status = describe(progress, now_ms / 1000); !status.empty())
      logger.show_status(status);
  };
}

}  // namespace cudakit::cli
