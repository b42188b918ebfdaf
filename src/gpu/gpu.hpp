// The GPU as the rest of the program sees it: no CUDA types. A build without CUDA links
// without_cuda.cpp behind this header, and simply has no GPU.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "gpu/codec_device.hpp"
#include "gpu/geometry.hpp"
#include "gpu/winners.hpp"
#include "ops/jobs.hpp"

namespace cudakit::gpu {

struct DriverInfo {
  int count = 0;
  std::string why_none{};  ///< With the remedy.
  int driver_version = 0;  ///< 1000 * major + 10 * minor; 0 for none.
  int runtime_version = 0;
};

/// Starts the CUDA driver, which takes a noticeable time where there is one.
DriverInfo query_driver();

struct Properties {
  int index = 0;
  std::string name{};
  int major = 0;
  int minor = 0;
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t l2_bytes = 0;
  std::uint64_t shared_bytes_per_block = 0;
  double peak_bandwidth_gbs = 0;
  int max_block_threads = 0;
  std::array<int, 3> max_block{};
  std::array<int, 3> max_grid{};
  int blocks_per_multiprocessor = 0;
  int registers_per_block = 0;
  std::uint64_t shared_bytes_per_multiprocessor = 0;
  std::uint64_t most_shared_bytes_per_block = 0;  ///< For a kernel that asks.
  std::uint64_t reserved_shared_bytes = 0;        ///< By the driver, in each block.
};

/// Memory makes two transfers a clock.
constexpr double peak_bandwidth_gbs(int memory_kilohertz, int bus_bits) {
  return 2e3 * memory_kilohertz * bus_bits / 8 / 1e9;
}

Properties properties_of(int index);

/// As properties_of(), but it first looks whether there is such a GPU, and fails with why not.
Properties find_gpu(int index);

/// The GPU in whose memory that address lies, if any. It never starts the driver.
std::optional<int> device_holding(const void* address);
/// Waits for all that the process has given that GPU to do.
void wait_for_device(int index);
/// Either side may be a GPU's memory. The copy is whole when this returns.
void copy_memory(const void* from, std::span<std::uint8_t> into);
/// Freeing it waits for all that GPU's work, so it may still be in use on any stream.
std::shared_ptr<std::uint8_t> allocate_on_device(int index, std::size_t size);
/// Until the handle goes, this thread may select any GPU. Then it has the one that it had before.
std::shared_ptr<void> keep_current_device();

class Gpu : public Backend {
 public:
  [[nodiscard]] virtual const Properties& properties() const = 0;
  /// The launch that run() would make.
  [[nodiscard]] virtual Geometry plan(const Problem& problem, LaunchReport& launch) const = 0;
  [[nodiscard]] virtual std::uint64_t memory_for_codecs() const = 0;
  [[nodiscard]] virtual std::unique_ptr<CodecDevice> open_codec_device() const = 0;

  /// A stream of its own, for one thread at a time. `alone` is for a job of one chunk.
  [[nodiscard]] virtual std::unique_ptr<VectorBackend> open_lane(bool alone) const = 0;
  /// The memory stays pinned for as long as the handle lives. Null if the system refuses.
  [[nodiscard]] virtual std::shared_ptr<void> pin(std::span<std::uint8_t> memory) const = 0;

  /// Whether the job goes through in one piece, as one that leaves its result on the GPU must.
  [[nodiscard]] virtual bool holds(const ElementwiseJob& job) const = 0;
  /// Copies a part of such a result. Threads may call this at once.
  virtual void fetch(std::uint64_t offset, std::span<std::uint8_t> into) const = 0;
};

/// Its lanes share `budget` bytes of the GPU's memory.
std::unique_ptr<CodecDevice> make_codec_device(const Properties& device, std::uint64_t budget);

/// Creates the device's context. Jobs go through in pieces that fit `options.memory` and the GPU.
std::unique_ptr<Gpu> open_gpu(int index, const Options& options, const Winners& winners = {});

}  // namespace cudakit::gpu
