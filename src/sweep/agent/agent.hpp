// The agent is a shared library. The driver loads it into each process of a user's program, where
// CUPTI shows it the driver's calls; for a bare kernel, a cudakit loads it as its only work.
#pragma once

#include <functional>

#include "sweep/launch/driver.hpp"
#include "sweep/launch/protocol.hpp"

namespace cudakit::sweep::agent {

// The socket. With cudakit gone there is no point in going on, so these then end the process.

/// False if this process is no part of a sweep.
bool connect_to_cudakit(Plan& plan);
/// Any thread may call this.
void tell(Message message, std::string_view payload = "");
std::pair<Message, std::string> receive();
/// The child of a fork cannot use CUDA, and must not keep the socket open.
bool is_forked();

struct Kernel {
  CUfunction function = nullptr;
  CUmodule module = nullptr;
  std::vector<CUlaunchAttribute> attributes{};
  std::uint64_t own_shared_bytes = 0;  ///< Those of the program's launch.
};

/// Obeys orders until it is told to go on. It adds the kernels that it loads to `kernels`. If the
/// program's launch is to be undone, it returns what to call once that has been made.
std::function<void()> serve(std::vector<Kernel>& kernels,
                            const std::function<std::vector<Region>()>& list_regions);

}  // namespace cudakit::sweep::agent
