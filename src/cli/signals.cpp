#include "cli/signals.hpp"

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "base/output_file.hpp"

namespace cudakit::cli {
namespace {

std::atomic<bool> pipe_closed;

/// By the signal itself, so that a shell sees it and stops its own loop.
void die_of(int signal) {
  abandon_output_files();
  sigset_t just_this;
  sigemptyset(&just_this);
  sigaddset(&just_this, signal);
  std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &just_this, nullptr);
  std::raise(signal);
}

}  // namespace

void handle_signals() {
  // These two become failed writes, which unwind like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, [](int) { pipe_closed = true; });

  sigset_t stops;
  sigemptyset(&stops);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited {};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&stops, signal);  // nohup means it.
  }
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);
  std::thread([stops] {
    int signal = 0;
    if (sigwait(&stops, &signal) == 0) die_of(signal);
  }).detach();
}

void die_if_pipe_closed() {
  if (pipe_closed) die_of(SIGPIPE);
}

}  // namespace cudakit::cli
