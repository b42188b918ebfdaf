#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace cudakit {

enum class DeviceKind { automatic, cpu, gpu };

struct Device {
  DeviceKind kind = DeviceKind::automatic;
  int index = 0;  ///< Which GPU.
};

/// Threads per block. A `y` makes the block 2-D, which is for images.
struct Block {
  unsigned x = 256;
  std::optional<unsigned> y{};
};

enum class LogLevel { detail, info, warning, error };

/// How to run an operation. The defaults choose everything.
struct Options {
  Device device{};
  std::optional<Block> block{};
  std::optional<std::uint64_t> grid{};  ///< Blocks in a launch.
  std::string kernel{};                 ///< A rung of the ladder; empty for the fastest.
  std::optional<bool> verify{};         ///< Unset: check generated input only.
  bool dry_run = false;                 ///< Plan, but compute and write nothing.
  unsigned threads = 0;                 ///< CPU threads; 0 for every core the process may use.
  /// Receives messages while the operation runs, from any thread, one call at a time.
  std::function<void(LogLevel, std::string_view)> log{};
};

}  // namespace cudakit
