#include "image/batch/load_queue.hpp"

#include "gpu/tuning.hpp"

namespace cudakit::batch {
namespace {

std::size_t host_bytes_of(const OpenFile& file) {
  return Buffer::footprint(file.storage.size());
}

}  // namespace

std::size_t picture_bytes(const DeviceImage& image) {
  return image.picture ? Buffer::footprint(image.picture->pixels.samples.size()) : 0;
}

bool LoadQueue::could_hold(const OpenFile& file, std::uint64_t more_bytes) const {
  return host_bytes_of(file) + more_bytes <= limit_;
}

void LoadQueue::add(DeviceFile file) {
  if (!try_add(file)) batch_.context().pool.help_until([&] { return try_add(file); });
}

bool LoadQueue::try_add(DeviceFile& file) {
  const std::scoped_lock lock(mutex_);
  if (abandoned_) return true;
  const std::size_t host_bytes = host_bytes_of(*file.file) + picture_bytes(file.image);
  const std::size_t device_bytes = cudakit::device_bytes(file.image);
  if (held_ + host_bytes > limit_) {
    // Full loads will give memory back. If there is none, the others must go as they are.
    std::size_t forming = 0;
    for (const auto& [kind, load] : forming_) forming += load.host_bytes;
    for (auto& [kind, load] : forming_) {
      if (forming + host_bytes > limit_) send_off(load);
    }
    return false;
  }
  Load& load = forming_[wave_kind(file.image)];
  if (load.host_bytes + host_bytes > limit_ / (lanes_ + 1) ||
      load.device_bytes + device_bytes > tuning::wave_device_bytes ||
      load.files.size() >= tuning::wave_images) {
    if (ready_.size() > lanes_ / 2) return false;
    send_off(load);
  }
  load.host_bytes += host_bytes;
  load.device_bytes += device_bytes;
  load.files.push_back(std::move(file));
  batch_.budget().set_aside(held_ += host_bytes);
  return true;
}

void LoadQueue::send_off(Load& load) {
  if (load.files.empty()) return;
  ready_.push_back(std::exchange(load, {}));
  changed_.notify_one();
}

void LoadQueue::close() {
  const std::scoped_lock lock(mutex_);
  for (auto& [kind, load] : forming_) send_off(load);
  closed_ = true;
  changed_.notify_all();
}

void LoadQueue::abandon() {
  {
    const std::scoped_lock lock(mutex_);
    abandoned_ = true;
    forming_.clear();
    ready_.clear();
    batch_.budget().set_aside(0);
    changed_.notify_all();
  }
  batch_.context().pool.wake();
}

std::optional<Load> LoadQueue::take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !ready_.empty() || closed_ || abandoned_; });
  if (ready_.empty()) return std::nullopt;
  Load load = std::move(ready_.front());
  ready_.pop_front();
  lock.unlock();
  batch_.context().pool.wake();
  return load;
}

bool LoadQueue::grow(Load& load, std::size_t host_bytes) {
  const std::scoped_lock lock(mutex_);
  if (load.host_bytes + host_bytes > limit_ / lanes_ || held_ + host_bytes > limit_) return false;
  load.host_bytes += host_bytes;
  held_ += host_bytes;
  return true;
}

void LoadQueue::release(Load load) {
  load.files.clear();
  {
    const std::scoped_lock lock(mutex_);
    held_ -= load.host_bytes;
    batch_.budget().set_aside(abandoned_ ? 0 : held_);
  }
  batch_.context().pool.wake();
}

}  // namespace cudakit::batch
