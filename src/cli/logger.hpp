#pragma once

#include <memory>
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

  /// Applies -q, -v and --log-file.
  void configure(const Request& request);
  void write(LogLevel level, std::string_view message);

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace cudakit::cli
