#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace cudakit {

struct Report;

/// Each value is the command line's exit code for that kind of failure.
enum class ErrorKind {
  data = 1,   ///< An input or output failed, or does not fit in memory.
  usage = 2,  ///< The request itself is wrong.
  gpu = 3,    ///< A GPU was required and none is usable, or CUDA failed.
};

/// What every operation throws. `what()` is one line: the file or option, the cause, the remedy.
/// It names an option as `max_pixels`. A closed pipe throws only if SIGPIPE is ignored.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, std::shared_ptr<const Report> report = nullptr,
        std::string_view option = {})
      : std::runtime_error(message), kind_(kind), report_(std::move(report)), option_(option) {}

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }
  /// What the operation had established before it failed. May be null.
  [[nodiscard]] const Report* report() const noexcept { return report_.get(); }
  /// The option that is wrong, or that would mend it, such as "max_pixels". May be empty.
  [[nodiscard]] std::string_view option() const noexcept { return option_; }

 private:
  ErrorKind kind_;
  std::shared_ptr<const Report> report_;
  std::string_view option_;  ///< Of a literal.
};

}  // namespace cudakit
