#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/files/descriptor.hpp"

namespace cudakit {

/// A fork of this process that writes lines to a pipe. It dies with the object, or with the thread
/// that made it. CUDA must not have started in the parent.
class ChildProcess {
 public:
  /// The child runs `work`, which is given the pipe, and exits.
  explicit ChildProcess(const std::function<void(int pipe)>& work);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// Nothing if the pipe closed, or no line came within `seconds`; timed_out() tells which.
  std::optional<std::string> read_line(std::optional<double> seconds = {});
  [[nodiscard]] bool timed_out() const { return timed_out_; }
  /// Returns the exit code, or 128 plus the signal.
  int wait();

 private:
  pid_t pid_ = 0;
  Descriptor pipe_;
  std::string unread_;
  bool timed_out_ = false;
};

struct ProgramResult {
  int status = 0;
  std::vector<std::string> lines{};  ///< Of stdout and stderr together.
};

/// Runs a program, by its full path and with no shell, in `folder`, which is its $TMPDIR too.
ProgramResult run_program(const std::vector<std::string>& arguments, const std::string& folder);

}  // namespace cudakit
