// The CUDA runtime with every call checked and every handle owned.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "launchers.cuh"

namespace cudakit::gpu {

/// Throws "CUDA could not ACTION: CAUSE" unless `status` is success.
void check(cudaError_t status, const char* action);

/// A failure while releasing cannot be thrown; a broken context fails its next call anyway.
template <auto Release>
struct Releaser {
  template <class Handle>
  void operator()(Handle handle) const {
    static_cast<void>(Release(handle));
  }
};

template <class Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  explicit DeviceBuffer(std::size_t size);

  [[nodiscard]] std::uint8_t* data() const { return as<std::uint8_t>(); }
  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(memory_.get());
  }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Grows to at least `size`, losing the contents if it has to.
  void reserve(std::size_t size);

 private:
  Owned<void*, cudaFree> memory_;
  std::size_t size_ = 0;
};

/// Locks host memory in place, so that the copy engine can reach it while the CPU does other work.
/// Not every system can, or allows so much; copies from the memory are then only slower.
class Pinning {
 public:
  Pinning(void* memory, std::size_t size);

  [[nodiscard]] bool holds() const { return memory_ != nullptr; }

 private:
  Owned<void*, cudaHostUnregister> memory_;
};

class Stream {
 public:
  Stream();

  [[nodiscard]] cudaStream_t get() const { return stream_.get(); }
  /// In any direction. Like the rest, it is queued: only wait() says that it is done.
  void copy(void* to, const void* from, std::size_t size) const;
  void fill(void* to, std::uint8_t byte, std::size_t size) const;
  void wait() const;
  /// Keeps the stream busy for a moment, so that what comes next is queued before its turn, and the
  /// host's launch latency stays out of its time.
  void hold() const;

  template <class... Parameters>
  void launch(const kernels::Kernel<Parameters...>& kernel, dim3 grid, dim3 block,
              std::size_t shared_bytes, std::type_identity_t<Parameters>... arguments) const {
    static_cast<void>(cudaGetLastError());  // An earlier call's failure is not this launch's.
    kernel.launch({grid, block, shared_bytes, get()}, arguments...);
    check(cudaGetLastError(), "launch a kernel");
  }

 private:
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
};

class Event {
 public:
  Event() : Event(cudaEventDefault) {}
  explicit Event(unsigned flags);

  [[nodiscard]] cudaEvent_t get() const { return event_.get(); }
  void record(const Stream& stream) const;
  void wait() const;
  [[nodiscard]] double milliseconds_since(const Event& start) const;

 private:
  Owned<cudaEvent_t, cudaEventDestroy> event_;
};

/// Times work on a stream by the GPU's own clock.
class KernelTimer {
 public:
  void start(const Stream& stream) const;
  /// Waits for the work, and returns its milliseconds.
  [[nodiscard]] double stop(const Stream& stream) const;

 private:
  Event start_;
  Event stop_;
};

std::size_t free_memory();

/// Each thread has a current device of its own.
void select_device(int index);

}  // namespace cudakit::gpu
