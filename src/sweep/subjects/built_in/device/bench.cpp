#include "sweep/subjects/built_in/device/bench.hpp"

#include <atomic>

#include "base/text/phrase.hpp"
#include "base/text/text.hpp"
#include "sweep/subjects/built_in/rig.hpp"

namespace cudakit::sweep {

Bench::Bench(const gpu::Properties& device) : device_(device), zeros_(3 * device.l2_bytes) {
  stream_.fill(zeros_.data(), 0, zeros_.size());
  void* gate = nullptr;
  gpu::check(cudaHostAlloc(&gate, sizeof(int), cudaHostAllocMapped), "allocate pinned memory");
  gate_.reset(gate);
  // Loading a kernel waits for the GPU, so it must not first happen behind a closed gate.
  cudaFuncAttributes ignored{};
  gpu::check(cudaFuncGetAttributes(&ignored, kernels::evict_cache().address), "load a kernel");
}

gpu::DeviceBuffer Bench::allocate(std::uint64_t bytes) {
  constexpr std::uint64_t for_the_driver = 64 << 20;
  if (const std::uint64_t available = gpu::free_memory(); bytes + for_the_driver > available) {
    throw DoesNotFit{fmt::format("GPU memory: an array of {} does not fit in the {} left",
                                 format_bytes(static_cast<double>(bytes)),
                                 format_bytes(static_cast<double>(available)))};
  }
  return gpu::DeviceBuffer(bytes);
}

void Bench::generate(const Generator& generator, DType dtype, void* out, std::size_t n) const {
  gpu::generate(device_, stream_, generator, dtype, out, n);
}

void Bench::download(std::span<std::uint8_t> into, const void* from) const {
  gpu::select_device(device_.index);
  stream_.copy(into.data(), from, into.size());
  stream_.wait();
}

double Bench::sample(const std::function<void()>& enqueue) {
  return event_cost_.taken_from(between_events(enqueue), [&] { return between_events([] {}); });
}

double Bench::between_events(const std::function<void()>& enqueue) const {
  const std::atomic_ref open(*static_cast<int*>(gate_.get()));
  open = 0;
  stream_.launch(kernels::gate(), 1, 1, 0, static_cast<const int*>(gate_.get()));
  stream_.launch(kernels::evict_cache(), grid(), 256, 0, zeros_.data(), zeros_.size() / 16,
                 found_.as<unsigned>());
  start_.record(stream_);
  enqueue();
  stop_.record(stream_);
  open = 1;
  stop_.wait();
  return stop_.milliseconds_since(start_);
}

bool Bench::differ(const void* a, const void* b, std::uint8_t byte, std::size_t bytes) const {
  unsigned found = 0;
  stream_.fill(found_.data(), 0, sizeof found);
  stream_.launch(kernels::find_difference(), grid(), 256, 0, a, b, byte, bytes,
                 found_.as<unsigned>());
  stream_.copy(&found, found_.data(), sizeof found);
  stream_.wait();
  return found != 0;
}

}  // namespace cudakit::sweep
