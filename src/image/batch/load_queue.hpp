#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <optional>

#include "image/batch/batch.hpp"
#include "image/device_wave.hpp"

namespace cudakit::batch {

struct DeviceFile {
  std::unique_ptr<OpenFile> file;
  DeviceImage image;
};

/// The host memory of the pixels that a core has decoded for it.
std::size_t picture_bytes(const DeviceImage& image);

/// The files of one kind that a lane takes at once: a wave, unless the GPU is short of memory.
struct Load {
  std::vector<DeviceFile> files;
  std::size_t host_bytes = 0;
  std::size_t device_bytes = 0;
};

/// Gathers files into loads, between the threads that read them and the lanes. It holds at most
/// half of the batch's memory, and readers wait while the lanes are behind.
class LoadQueue {
 public:
  LoadQueue(Batch& batch, unsigned lanes) : batch_(batch), lanes_(lanes) {}

  [[nodiscard]] bool could_hold(const OpenFile& file, std::uint64_t more_bytes = 0) const;
  /// After abandon() the file is dropped, and so stays pending.
  void add(DeviceFile file);
  /// No more will be added.
  void close();
  void abandon();
  [[nodiscard]] bool is_abandoned() const { return abandoned_; }

  /// Waits for a load; nothing once there will be none.
  std::optional<Load> take();
  /// False if the memory is not to be had.
  bool grow(Load& load, std::size_t host_bytes);
  void release(Load load);

 private:
  bool try_add(DeviceFile& file);
  void send_off(Load& load);

  Batch& batch_;
  unsigned lanes_;
  std::size_t limit_ = batch_.budget().limit() / 2;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<WaveKind, Load> forming_;
  std::deque<Load> ready_;
  std::size_t held_ = 0;
  bool closed_ = false;
  std::atomic<bool> abandoned_ = false;
};

}  // namespace cudakit::batch
