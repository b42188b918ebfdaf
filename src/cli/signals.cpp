#include "cli/signals.hpp"

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <system_error>
#include <thread>

#include "base/files/temporaries.hpp"
#include "base/threads/stopwatch.hpp"

namespace cudakit::cli {
namespace {

std::atomic<bool> pipe_closed;
std::atomic<bool> can_stop_gently;
std::atomic<int> stopped_by;

std::stop_source& stop_source() {
  static auto& source = *new std::stop_source;  // Never destroyed: a signal may come during exit.
  return source;
}

/// By the signal itself, so that a shell sees it and stops its own loop.
void die_of(int signal) {
  remove_temporaries();
  sigset_t just_this;
  sigemptyset(&just_this);
  sigaddset(&just_this, signal);
  std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &just_this, nullptr);
  std::raise(signal);
}

void await_signals(sigset_t stops) {
  int signal = 0;
  if (sigwait(&stops, &signal) != 0) return;
  if (can_stop_gently) {
    stopped_by = signal;
    stop_source().request_stop();
    // timeout(1) and service managers send their one request twice.
    constexpr double echo_ms = 1000;
    for (const Stopwatch since; sigwait(&stops, &signal) == 0 && since.milliseconds() < echo_ms;) {
    }
  }
  die_of(signal);
}

}  // namespace

void handle_signals() {
  // These two become failed writes, which unwind like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, [](int) { pipe_closed = true; });

  sigset_t stops;
  sigemptyset(&stops);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&stops, signal);  // nohup means it.
  }
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);
  try {
    std::thread(await_signals, stops).detach();
  } catch (const std::system_error&) {
    pthread_sigmask(SIG_UNBLOCK, &stops, nullptr);  // With no thread to spare, they act at once.
  }
}

std::stop_token stop_at_first_signal() {
  can_stop_gently = true;
  return stop_source().get_token();
}

void die_if_stopped() {
  if (stopped_by != 0) die_of(stopped_by);
}

void die_if_pipe_closed() {
  if (pipe_closed) die_of(SIGPIPE);
}

}  // namespace cudakit::cli
