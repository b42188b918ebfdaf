#include "cli/logger.hpp"

#include <fcntl.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/errors.hpp"
#include "base/files/descriptor.hpp"
#include "base/files/input_file.hpp"
#include "base/text/text.hpp"
#include "cli/console.hpp"
#include "image/format.hpp"

namespace cudakit::cli {

Logger::Logger()
    : logger_(std::make_shared<spdlog::logger>("cudakit",
                                               std::make_shared<spdlog::sinks::stderr_sink_mt>())) {
  logger_->set_pattern("%v");
  logger_->flush_on(spdlog::level::debug);
}

void Logger::configure(const Request& request) {
  if (request.verbose) logger_->set_level(spdlog::level::debug);
  if (request.quiet) logger_->sinks()[0]->set_level(spdlog::level::err);
  if (!request.log_file.empty()) open_log_file(request);
  for (const std::string& warning : request.warnings) write(LogLevel::warning, warning);
}

void Logger::open_log_file(const Request& request) {
  if (const auto log = identify_file(request.log_file);
      log && std::ranges::count(request.inputs, log, identify_file) > 0) {
    fail_usage("--log-file {}: that is an input; choose another name", request.log_file);
  }
  std::error_code ignored;
  const auto real = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  if (format_named_by(request.log_file) != nullptr ||
      real(request.log_file) == real(request.images.journal) ||
      real(request.log_file) == real(request.output)) {
    fail_usage("--log-file {}: that names an image, the output or the journal; choose another name",
               request.log_file);
  }
  // spdlog would make missing folders, and retry before it gave a cause.
  const Descriptor probe(
      open(request.log_file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  if (!probe) fail_system(request.log_file, "write the log");
  auto file = std::make_shared<spdlog::sinks::basic_file_sink_mt>(request.log_file);
  file->set_pattern("%Y-%m-%d %H:%M:%S.%e [%P] %v");
  logger_->sinks().push_back(std::move(file));
  logger_->set_error_handler(
      [this, name = request.log_file, warned = false](const std::string&) mutable {
        if (std::exchange(warned, true)) return;
        warnings_.push_back(name + ": cannot write the log");  // write() holds the lock.
        std::fprintf(stderr, "cudakit: warning: %s\n", printable(warnings_.back()).c_str());
      });
}

void Logger::clear_status() {
  if (std::exchange(has_status_, false)) std::fputs("\r\x1b[K", stderr);
}

void Logger::show_status(std::string_view status) {
  const std::scoped_lock lock(mutex_);
  // A line that wraps could not be replaced.
  status = status.substr(0, columns_of(STDERR_FILENO) - 1);
  std::fputs(fmt::format("\r{}\x1b[K", status).c_str(), stderr);
  has_status_ = true;
}

void Logger::end_status() {
  const std::scoped_lock lock(mutex_);
  clear_status();
}

std::vector<std::string> Logger::warnings() {
  const std::scoped_lock lock(mutex_);
  return warnings_;
}

void Logger::write(LogLevel level, std::string_view message) {
  if (level == LogLevel::detail && !logger_->should_log(spdlog::level::debug)) return;
  const std::scoped_lock lock(mutex_);
  clear_status();
  if (level == LogLevel::warning) warnings_.emplace_back(message);
  const std::string line = printable(message);
  switch (level) {
    case LogLevel::detail: return logger_->log(spdlog::level::debug, line);
    case LogLevel::info: return logger_->log(spdlog::level::info, line);
    case LogLevel::warning: return logger_->log(spdlog::level::warn, "cudakit: warning: " + line);
    case LogLevel::notice: return logger_->log(spdlog::level::err, "cudakit: " + line);
    case LogLevel::error: return logger_->log(spdlog::level::err, "cudakit: error: " + line);
  }
}

}  // namespace cudakit::cli
