#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

#include "gpu/codec_device.hpp"
#include "gpu/runtime.hpp"

namespace cudakit::gpu {

/// Copies between ordinary memory and the device, from many threads at once, through a few pinned
/// buffers. The copy engine needs pinned memory, and pinning more of it would take longer than the
/// copies do.
class PinnedRing {
 public:
  static constexpr std::size_t slot_bytes = 2 << 20;

  explicit PinnedRing(std::size_t slots);
  ~PinnedRing();
  PinnedRing(const PinnedRing&) = delete;
  PinnedRing& operator=(const PinnedRing&) = delete;

  /// Of at most a slot. Returns once the copy is queued; `from` is then no longer needed.
  void upload(const Stream& stream, std::uint8_t* to, const Rope& from);
  /// Small parts share a slot, and so one wait.
  void download(const Stream& stream, std::span<const Download> parts);

 private:
  class Lease;

  Buffer memory_;
  Pinning pinning_{memory_.data(), memory_.size()};
  std::vector<Event> last_use_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::deque<std::size_t> idle_;
};

}  // namespace cudakit::gpu
