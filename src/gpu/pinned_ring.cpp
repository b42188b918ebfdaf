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

  void mark_use(const Stream& stream) const { ring_.last_use_[slot_].record(stream); }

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
  const Lease lease(*this);
  std::uint8_t* const slot = lease.await();
  std::uint8_t* end = slot;
  // Unlike ranges::copy in g++ 12, copy_n becomes memmove.
  for (const Bytes part : from.parts()) end = std::copy_n(part.data(), part.size(), end);
  stream.copy(to, slot, from.size());
  lease.mark_use(stream);
}

void PinnedRing::download(const Stream& stream, std::span<const Download> parts) {
  auto next = parts.begin();
  for (std::size_t done = 0; next != parts.end();) {
    const Lease lease(*this);
    std::uint8_t* const slot = lease.await();
    std::vector<std::pair<Bytes, std::uint8_t*>> arrivals;
    for (std::size_t filled = 0; next != parts.end() && filled < slot_bytes;) {
      const std::size_t size = std::min(next->to.size() - done, slot_bytes - filled);
      stream.copy(slot + filled, static_cast<const std::uint8_t*>(next->from) + done, size);
      arrivals.emplace_back(Bytes(slot + filled, size), next->to.data() + done);
      filled += size;
      done += size;
      if (done < next->to.size()) continue;
      ++next;
      done = 0;
    }
    lease.mark_use(stream);
    std::ignore = lease.await();
    for (const auto& [bytes, to] : arrivals) std::copy_n(bytes.data(), bytes.size(), to);
  }
}

}  // namespace cudakit::gpu
