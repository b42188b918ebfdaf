#include "gpu/runtime.hpp"

#include "base/text/phrase.hpp"
#include "cudakit/error.hpp"
#include "gpu/tuning.hpp"

namespace cudakit::gpu {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  throw Error(ErrorKind::gpu, fmt::format("CUDA could not {}: {} ({})", action,
                                          cudaGetErrorString(status), cudaGetErrorName(status)));
}

DeviceBuffer::DeviceBuffer(std::size_t size) {
  reserve(size);
}

void DeviceBuffer::reserve(std::size_t size) {
  if (size <= size_) return;
  memory_.reset();
  size_ = 0;
  void* memory = nullptr;
  check(cudaMalloc(&memory, size), "allocate GPU memory");
  memory_.reset(memory);
  size_ = size;
}

Pinning::Pinning(void* memory, std::size_t size) {
  // Huge pages of our own pin several times faster than cudaMallocHost's small ones.
  if (cudaHostRegister(memory, size, cudaHostRegisterDefault) == cudaSuccess) {
    memory_.reset(memory);
  } else {
    static_cast<void>(cudaGetLastError());  // Or a later launch would be blamed for it.
  }
}

Stream::Stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  stream_.reset(stream);
}

void Stream::copy(void* to, const void* from, std::size_t size) const {
  if (size > 0) check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, get()), "copy memory");
}

void Stream::fill(void* to, std::uint8_t byte, std::size_t size) const {
  if (size > 0) check(cudaMemsetAsync(to, byte, size, get()), "fill memory");
}

void Stream::wait() const {
  check(cudaStreamSynchronize(get()), "finish its work");
}

void Stream::hold() const {
  launch(kernels::spin_for_cycles(), 1, 1, 0, tuning::hold_cycles);
}

Event::Event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "create an event");
  event_.reset(event);
}

void Event::record(const Stream& stream) const {
  check(cudaEventRecord(get(), stream.get()), "record an event");
}

void Event::wait() const {
  check(cudaEventSynchronize(get()), "finish its work");
}

double Event::milliseconds_since(const Event& start) const {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), get()), "read an event's time");
  return milliseconds;
}

void KernelTimer::start(const Stream& stream) const {
  stream.hold();
  start_.record(stream);
}

double KernelTimer::stop(const Stream& stream) const {
  stop_.record(stream);
  stop_.wait();
  return stop_.milliseconds_since(start_);
}

void select_device(int index) {
  check(cudaSetDevice(index), "start the GPU");
}

std::size_t free_memory() {
  std::size_t available = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&available, &total), "measure the GPU's free memory");
  return available;
}

}  // namespace cudakit::gpu
