#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/files/descriptor.hpp"

namespace cudakit {

/// A fork of this process that writes lines to a pipe. It dies with the object, and so do the
/// processes that it has started. It cannot use a CUDA that has started in the parent.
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
  /// For a caller that reads the pipe itself.
  [[nodiscard]] int output() const { return pipe_.get(); }
  /// Returns the exit code, or 128 plus the signal.
  [[nodiscard]] int wait() const;
  /// Nothing if it is still running.
  [[nodiscard]] std::optional<int> try_wait() const;

 private:
  [[nodiscard]] std::optional<int> status(int options) const;

  pid_t pid_ = 0;
  Descriptor pipe_;
  std::string unread_;
  bool timed_out_ = false;
};

/// A program, by its full path and with no shell.
struct Invocation {
  std::vector<std::string> arguments;
  std::string folder = ".";
  std::vector<std::string> variables{};  ///< Each NAME=VALUE, over those of this process.
};

/// Its stdout and stderr go to the pipe. If stdin is a file, it reads that from the start, and
/// otherwise nothing, so that every run is the same.
std::unique_ptr<ChildProcess> start_program(const Invocation& invocation);

struct ProgramResult {
  int status = 0;
  std::vector<std::string> lines{};  ///< Of stdout and stderr together.
  bool timed_out = false;
};

/// It is killed after `seconds`.
ProgramResult run_program(const Invocation& invocation, std::optional<double> seconds = {});

/// The full path of a program on the PATH; empty if there is none.
std::string find_on_path(const std::string& name);
bool is_executable(const std::string& path);

}  // namespace cudakit
