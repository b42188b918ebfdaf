#include "gpu/pinned_ring.hpp"

#include <algorithm>

namespace cudakit::gpu {

/// The slot that has been idle longest.
class PinnedRing::Lease {
 public:
  explicit Lease(PinnedRing& ring) : ring_(ring) {
    std::unique_lock lock(ring.mutex_);
    ring.returned_.wait(lock, [&] { return !ring.idle_.empty(); });
    slot_ = ring.idle_.front();
    ring.idle_.pop_front();
  }
  ~Lease() {
    const std::scoped_lock lock(ring_.mutex_);
    ring_.idle_.push_back(slot_);
    ring_.returned_.notify_one();
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  /// Waits for the slot's last copy.
  [[nodiscard]] std::uint8_t* await() const {
    ring_.last_use_[slot_].wait();
    return ring_.memory_.data() + slot_ * slot_bytes;
  }

  void copy(const Stream& stream, void* to, const void* from, std::size_t size) const {
    stream.copy(to, from, size);
    ring_.last_use_[slot_].record(stream);
  }

 private:
  PinnedRing& ring_;
  std::size_t slot_;
};

PinnedRing::PinnedRing(std::size_t slots) : memory_(slots * slot_bytes) {
  for (std::size_t slot = 0; slot < slots; ++slot) {
    last_use_.emplace_back(cudaEventDisableTiming);
    idle_.push_back(slot);
  }
}

PinnedRing::~PinnedRing() {
  for (const Event& event : last_use_) static_cast<void>(cudaEventSynchronize(event.get()));
}

void PinnedRing::upload(const Stream& stream, std::uint8_t* to, const Rope& from) {
  auto next_part = from.parts().begin();
  Bytes part;
  for (std::size_t done = 0; done < from.size(); done += slot_bytes) {
    const Lease lease(*this);
    std::uint8_t* slot = lease.await();
    const std::size_t size = std::min<std::size_t>(slot_bytes, from.size() - done);
    for (std::size_t filled = 0; filled < size;) {
      if (part.empty()) part = *next_part++;
      const std::size_t count = std::min(part.size(), size - filled);
      std::copy_n(part.data(), count, slot + filled);
      part = part.subspan(count);
      filled += count;
    }
    lease.copy(stream, to + done, slot, size);
  }
}

void PinnedRing::download(const Stream& stream, std::span<std::uint8_t> to,
                          const std::uint8_t* from) {
  for (std::size_t done = 0; done < to.size(); done += slot_bytes) {
    const Lease lease(*this);
    const std::size_t size = std::min(slot_bytes, to.size() - done);
    lease.copy(stream, lease.await(), from + done, size);
    std::copy_n(lease.await(), size, to.data() + done);
  }
}

}  // namespace cudakit::gpu
