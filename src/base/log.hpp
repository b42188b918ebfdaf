#pragma once

#include <mutex>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/text/phrase.hpp"
#include "cudakit/options.hpp"

namespace cudakit {

/// Passes messages from any thread to the caller's `Options::log`, and keeps the warnings.
class Log {
 public:
  explicit Log(decltype(Options::log) sink) : sink_(std::move(sink)) {}

  template <class... Args>
  void write(LogLevel level, fmt::format_string<Args...> format, Args&&... args) {
    if (level == LogLevel::warning) return warn(phrase(format, std::forward<Args>(args)...));
    if (!sink_) return;
    const std::string message = phrase(format, std::forward<Args>(args)...);
    const std::scoped_lock lock(mutex_);
    sink_(level, message);
  }

  /// The same sentence is given only once. A lower `level` keeps a flood out of the log.
  void warn(const std::string& message, LogLevel level = LogLevel::warning) {
    const std::scoped_lock lock(mutex_);
    if (!warned_.insert(message).second) return;
    warnings_.push_back(message);
    if (sink_) sink_(level, message);
  }

  /// For the report, when the work is over.
  std::vector<std::string> take_warnings() { return std::move(warnings_); }

 private:
  decltype(Options::log) sink_;
  std::mutex mutex_;
  std::unordered_set<std::string> warned_;
  std::vector<std::string> warnings_;
};

}  // namespace cudakit
