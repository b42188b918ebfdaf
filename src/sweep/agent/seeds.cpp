// Builds of a program are compared by their data, so each run must make the same. Where the agent
// is preloaded, these take the place of the C and C++ libraries' usual sources of a seed.
#include <atomic>
#include <cstdlib>
#include <ctime>

#include "sweep/launch/protocol.hpp"

namespace {

std::time_t seconds_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec;
}

}  // namespace

/// Starts from the same second in every run.
extern "C" std::time_t time(std::time_t* timer) noexcept {
  static const std::time_t first = seconds_now();
  const char* start = std::getenv(cudakit::sweep::agent::start_variable);
  const std::time_t now =
      seconds_now() - first + (start != nullptr ? std::strtol(start, nullptr, 10) : first);
  if (timer != nullptr) *timer = now;
  return now;
}

/// std::random_device's next number.
// NOLINTNEXTLINE(bugprone-reserved-identifier): libstdc++ chose the name.
extern "C" unsigned _ZNSt13random_device9_M_getvalEv(void* /*device*/) {
  static std::atomic<std::uint64_t> count;
  return static_cast<unsigned>(++count * 0x9e3779b97f4a7c15 >> 32);
}
