// Inside a user's program: what the agent has learnt of it.
#pragma once

#include <fcntl.h>
#include <pthread.h>

#include <cstdlib>
#include <map>
#include <vector>

#include "lab/agent/protocol.hpp"

namespace cudakit::lab::agent {

struct Kernel {
  const char* symbol = nullptr;
  bool was_held = false;
  bool was_in_graph = false;
};

struct Variable {
  const void* on_host;
  void** managed_in;  ///< Its module, if it is managed. `on_host` then leads to a pointer.
  const char* name;
  size_t bytes;
};

struct State {
  std::map<const void*, Kernel> kernels;
  std::map<const void*, const void*> kernel_of_handle;
  std::vector<Variable> variables;
  std::map<std::uint64_t, Region> allocations;  ///< In the order that they were made.
  std::map<const void*, std::uint64_t> turn_of;
  std::uint64_t turns = 0;
  std::uint64_t last_news = 0;
  const char* once = getenv(once_variable);
  int socket = getenv(socket_variable) != nullptr ? atoi(getenv(socket_variable)) : -1;  // NOLINT
};

/// It is used before main() and after it.
inline State& state() {
  static State* const only = [] {
    auto* made = new State;
    // A program that this one starts is not swept.
    fcntl(made->socket, F_SETFD, FD_CLOEXEC);
    return made;
  }();
  return *only;
}

inline pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
inline thread_local bool is_agent_at_work = false;
inline thread_local const void* launch_site = nullptr;

/// While a launch is held, the program's other threads stop at their next hook.
struct Lock {
  Lock() { pthread_mutex_lock(&mutex); }
  ~Lock() { pthread_mutex_unlock(&mutex); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
};

}  // namespace cudakit::lab::agent
