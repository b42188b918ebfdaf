#include "base/files/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "base/errors.hpp"
#include "base/threads/stopwatch.hpp"

namespace cudakit {

ChildProcess::ChildProcess(const std::function<void(int)>& work) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_system("a child process", "make a pipe");
  pipe_ = Descriptor(ends[0]);
  const Descriptor write_end(ends[1]);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) fail_system("a child process", "start");
  if (pid_ > 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  try {
    work(write_end.get());
  } catch (...) {
    _exit(1);  // Unwinding further would run the parent's destructors twice.
  }
  _exit(0);
}

ChildProcess::~ChildProcess() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  wait();
}

std::optional<std::string> ChildProcess::read_line(std::optional<double> seconds) {
  const Stopwatch watch;
  while (unread_.find('\n') == std::string::npos) {
    pollfd waiting{pipe_.get(), POLLIN, 0};
    const double left_ms =
        seconds ? std::clamp(*seconds * 1000 - watch.milliseconds(), 0.0, 2e9) : -1;
    const int ready = poll(&waiting, 1, static_cast<int>(left_ms));
    timed_out_ = ready == 0;
    if (timed_out_) return std::nullopt;
    std::array<char, 4096> block{};
    const ssize_t count = ready > 0 ? read(pipe_.get(), block.data(), block.size()) : -1;
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0)
      return unread_.empty() ? std::nullopt : std::optional(std::exchange(unread_, ""));
    unread_.append(block.data(), static_cast<std::size_t>(count));
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

int ChildProcess::wait() {
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

ProgramResult run_program(const std::vector<std::string>& arguments, const std::string& folder) {
  std::vector<const char*> words;
  words.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  std::vector<const char*> variables{"TMPDIR=."};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("TMPDIR=")) variables.push_back(*variable);
  }
  variables.push_back(nullptr);

  ChildProcess child([&](int pipe) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    if (chdir(folder.c_str()) == 0 && dup2(pipe, STDOUT_FILENO) >= 0 &&
        dup2(pipe, STDERR_FILENO) >= 0) {
      execve(words[0], const_cast<char**>(words.data()), const_cast<char**>(variables.data()));
    }
    _exit(127);
  });
  ProgramResult result;
  while (std::optional<std::string> line = child.read_line())
    result.lines.push_back(std::move(*line));
  result.status = child.wait();
  return result;
}

}  // namespace cudakit
