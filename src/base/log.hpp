#pragma once

#include <fmt/format.h>

#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "cudakit/options.hpp"

namespace cudakit {

/// Passes messages from any thread to the caller's `Options::log`.
class Log {
 public:
  explicit Log(decltype(Options::log) sink) : sink_(std::move(sink)) {}

  template <class... Args>
  void write(LogLevel level, fmt::format_string<Args...> format, Args&&... args) {
    if (!sink_) return;
    const std::string message = fmt::format(format, std::forward<Args>(args)...);
    const std::scoped_lock lock(mutex_);
    sink_(level, message);
  }

  /// For what a batch should say once, not for every file.
  void warn_once(const std::string& message) {
    if (!sink_) return;
    const std::scoped_lock lock(mutex_);
    if (warned_.insert(message).second) sink_(LogLevel::warning, message);
  }

 private:
  decltype(Options::log) sink_;
  std::mutex mutex_;
  std::set<std::string> warned_;
};

}  // namespace cudakit
