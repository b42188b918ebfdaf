#include "gpu/occupancy.hpp"

#include "base/text/phrase.hpp"

namespace cudakit::gpu {
namespace {

std::uint64_t threads_of(const LaunchReport& launch) {
  return launch.block[0] * launch.block[1] * launch.block[2];
}

/// A part of a warp takes up a whole one.
std::uint64_t thread_slots_of(const LaunchReport& launch) {
  return divide_up(threads_of(launch), warp_threads) * warp_threads;
}

const char* limit_of(const Properties& device, int resident_blocks, const LaunchReport& launch) {
  const auto blocks = static_cast<std::uint64_t>(resident_blocks);
  const auto slots = static_cast<std::uint64_t>(device.threads_per_multiprocessor);
  if (blocks * thread_slots_of(launch) == slots) return "";
  if ((blocks + 1) * thread_slots_of(launch) > slots) return "block size";
  if (resident_blocks == device.blocks_per_multiprocessor) return "blocks per SM";
  const std::uint64_t shared = launch.shared_bytes.value_or(0) + device.reserved_shared_bytes;
  return (blocks + 1) * shared > device.shared_bytes_per_multiprocessor ? "shared memory"
                                                                        : "registers";
}

}  // namespace

void describe_occupancy(const Properties& device, int resident_blocks, LaunchReport& launch) {
  launch.occupancy = static_cast<double>(thread_slots_of(launch)) * resident_blocks /
                     device.threads_per_multiprocessor;
  launch.occupancy_limit = limit_of(device, resident_blocks, launch);
}

void limit_occupancy_to_grid(const Properties& device, LaunchReport& launch) {
  const double filled = static_cast<double>(launch.grid[0] * launch.grid[1] * launch.grid[2] *
                                            thread_slots_of(launch)) /
                        device.multiprocessors / device.threads_per_multiprocessor;
  if (filled >= launch.occupancy.value_or(0)) return;
  launch.occupancy = filled;
  launch.occupancy_limit = "grid size";
}

std::string name_exceeded_limit(const Properties& device, int most_threads,
                                const LaunchReport& launch) {
  if (launch.shared_bytes > device.most_shared_bytes_per_block) {
    return fmt::format("shared memory: it needs {} bytes, and a block may have {}",
                       launch.shared_bytes.value_or(0), device.most_shared_bytes_per_block);
  }
  if (threads_of(launch) <= static_cast<std::uint64_t>(most_threads)) return "";
  // Registers are given out in eights, to four warps at a time.
  const int registers = (launch.registers.value_or(1) + 7) / 8 * 8;
  if (most_threads < device.registers_per_block / registers / 128 * 128) {
    return fmt::format("__launch_bounds__ allows at most {} threads", most_threads);
  }
  return fmt::format("registers: at {} a thread, a block's {} allow at most {} threads",
                     launch.registers.value_or(0), device.registers_per_block, most_threads);
}

}  // namespace cudakit::gpu
