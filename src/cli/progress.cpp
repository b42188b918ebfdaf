#include "cli/progress.hpp"

#include <fmt/core.h>

#include <cmath>

namespace cudakit::cli {

std::string format_progress(const Progress& progress, double seconds) {
  constexpr std::uint64_t width = 20;
  const double each = seconds / static_cast<double>(progress.done);
  const long left = std::lround(each * static_cast<double>(progress.total - progress.done));
  return fmt::format("[{:-<{}}] {}/{} files, {:.0f} MP/s, {}:{:02} left",
                     std::string(width * progress.done / progress.total, '#'), width, progress.done,
                     progress.total, static_cast<double>(progress.pixels) / 1e6 / seconds,
                     left / 60, left % 60);
}

}  // namespace cudakit::cli
