#pragma once

#include <memory>
#include <stdexcept>
#include <string>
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
/// Options go by their names on the command line. A closed pipe throws only if SIGPIPE is ignored.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, std::shared_ptr<const Report> report = nullptr)
      : std::runtime_error(message), kind_(kind), report_(std::move(report)) {}

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }
  /// What the operation had established before it failed. May be null.
  [[nodiscard]] const Report* report() const noexcept { return report_.get(); }

 private:
  ErrorKind kind_;
  std::shared_ptr<const Report> report_;
};

}  // namespace cudakit
