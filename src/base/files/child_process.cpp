#include "base/files/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <utility>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/files/temporaries.hpp"
#include "base/text/text.hpp"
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
  setpgid(pid_, 0);  // On both sides, since either may run first.
  if (pid_ > 0) {
    note_process_group(pid_);
    return;
  }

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
  end_process_group(pid_);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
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

// The child is not reaped, so that its group's number cannot go to another before it is killed.
std::optional<int> ChildProcess::status(int options) const {
  siginfo_t ended{};
  while (waitid(P_PID, static_cast<id_t>(pid_), &ended, WEXITED | WNOWAIT | options) != 0) {
    if (errno != EINTR) return 0;
  }
  if (ended.si_pid == 0) return std::nullopt;
  return ended.si_code == CLD_EXITED ? ended.si_status : 128 + ended.si_status;
}

int ChildProcess::wait() const {
  return status(0).value_or(0);
}

std::optional<int> ChildProcess::try_wait() const {
  return status(WNOHANG);
}

std::unique_ptr<ChildProcess> start_program(const Invocation& invocation) {
  std::vector<const char*> words;
  words.reserve(invocation.arguments.size() + 1);
  for (const std::string& argument : invocation.arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  std::vector<const char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  for (const std::string& variable : invocation.variables) {
    std::erase_if(variables, [&](std::string_view inherited) {
      return inherited.starts_with(variable.substr(0, variable.find('=') + 1));
    });
    variables.push_back(variable.c_str());
  }
  variables.push_back(nullptr);
  const char* input = identify_file("/dev/stdin") ? "/dev/stdin" : "/dev/null";

  return std::make_unique<ChildProcess>([&](int pipe) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    std::signal(SIGPIPE, SIG_DFL);
    dup2(open(input, O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    if (chdir(invocation.folder.c_str()) == 0 && dup2(pipe, STDOUT_FILENO) >= 0 &&
        dup2(pipe, STDERR_FILENO) >= 0) {
      execve(words[0], const_cast<char**>(words.data()), const_cast<char**>(variables.data()));
    }
    _exit(127);
  });
}

ProgramResult run_program(const Invocation& invocation, std::optional<double> seconds) {
  const std::unique_ptr<ChildProcess> child = start_program(invocation);
  const Stopwatch watch;
  ProgramResult result;
  while (true) {
    const double left = seconds.value_or(HUGE_VAL) - watch.milliseconds() / 1000;
    std::optional<std::string> line = left > 0 ? child->read_line(left) : std::nullopt;
    result.timed_out = left <= 0 || child->timed_out();
    if (!line) break;
    result.lines.push_back(std::move(*line));
  }
  if (!result.timed_out) result.status = child->wait();
  return result;
}

bool is_executable(const std::string& path) {
  return identify_file(path) && access(path.c_str(), X_OK) == 0;
}

std::string find_on_path(const std::string& name) {
  const char* path = std::getenv("PATH");
  for (const std::string_view folder : split(path != nullptr ? path : "", ':')) {
    const std::string candidate = std::string(folder) + "/" + name;
    if (!folder.empty() && is_executable(candidate)) return std::filesystem::absolute(candidate);
  }
  return "";
}

}  // namespace cudakit
