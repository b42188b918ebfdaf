#pragma once

#include <memory>
#include <mutex>
#include <string_view>

#include "cli/request.hpp"

namespace spdlog {
class logger;
}

namespace cudakit::cli {

/// The log: plain lines on stderr, and stamped ones in --log-file. Control characters are escaped.
class Logger {
 public:
  Logger();

  /// Applies -q, -v and --log-file, and gives the command line's own warnings.
  void configure(const Request& request);
  void write(LogLevel level, std::string_view message);
  /// A line on the terminal that the next one, or the next message, replaces.
  void show_status(std::string_view status);

  void end_status();

  /// Every warning so far, shown or not, for a JSON report.
  std::vector<std::string> warnings();

 private:
  void open_log_file(const Request& request);
  void clear_status();

  std::shared_ptr<spdlog::logger> logger_;
  std::mutex mutex_;
  bool has_status_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace cudakit::cli
