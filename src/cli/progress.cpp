#include "cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/threads/stopwatch.hpp"
#include "cli/console.hpp"

namespace cudakit::cli {
namespace {

/// To fit the terminal, the rate goes first, and then the bar shrinks.
std::string with_bar(const Progress& progress, double seconds, const std::string& count,
                     const std::string& rate) {
  constexpr std::size_t widest = 20;
  constexpr std::size_t frame = 4;  // The brackets, a space, and the column that would wrap.
  const double share =
      std::min(static_cast<double>(progress.done) / static_cast<double>(progress.total), 1.0);
  const long left = share > 0 ? std::lround(seconds / share - seconds) : 0;
  const std::string time = fmt::format("{}:{:02} left", left / 60, left % 60);
  const std::size_t columns = columns_of(STDERR_FILENO);
  std::string facts = fmt::format("{}, {}, {}", count, rate, time);
  if (widest + frame + facts.size() > columns) facts = fmt::format("{}, {}", count, time);
  if (frame + facts.size() >= columns) return facts;
  const std::size_t width = std::min(widest, columns - frame - facts.size());
  const std::string filled(static_cast<std::size_t>(static_cast<double>(width) * share), '#');
  return fmt::format("[{:-<{}}] {}", filled, width, facts);
}

}  // namespace

std::string describe_batch_progress(const Progress& progress, double seconds) {
  return with_bar(progress, seconds, fmt::format("{}/{} files", progress.done, progress.total),
                  fmt::format("{:.0f} MP/s", static_cast<double>(progress.pixels) / 1e6 / seconds));
}

std::string describe_vector_progress(const Progress& progress, double seconds) {
  if (seconds < 0.5) return "";
  const double millions = static_cast<double>(progress.done) / 1e6;
  const std::string count = fmt::format("{:.1f} M values", millions);
  const std::string rate = fmt::format("{:.1f} M/s", millions / seconds);
  return progress.total == 0 ? count + ", " + rate : with_bar(progress, seconds, count, rate);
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
