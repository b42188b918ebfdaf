// The agent's kernels, which keep, restore and recognise the memory of a user's kernel. The agent
// finds them by name, in a fatbin of this file.
#include "sweep/cold_start.cuh"

namespace cudakit::kernels {

/// Calls `work(offset, unit)` for each unit of the bytes: words where they are aligned, else bytes.
template <class Work>
__device__ void for_each_unit(const void* start, size_t bytes, Work work) {
  const size_t words = reinterpret_cast<size_t>(start) % 4 == 0 ? bytes / 4 : 0;
  const size_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  const size_t threads = gridDim.x * blockDim.x;
  for (size_t i = thread; i < words; i += threads) work(4 * i, 0U);
  for (size_t i = 4 * words + thread; i < bytes; i += threads)
    work(i, static_cast<unsigned char>(0));
}

static __device__ unsigned long long scrambled(unsigned long long bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// Unlike cudaMemcpy, it leaves managed memory on the GPU.
extern "C" __global__ void copy_bytes(char* to, const char* from, size_t bytes) {
  const size_t alignment = reinterpret_cast<size_t>(to) | reinterpret_cast<size_t>(from);
  for_each_unit(reinterpret_cast<void*>(alignment), bytes, [=](size_t at, auto unit) {
    using Unit = decltype(unit);
    *reinterpret_cast<Unit*>(to + at) = *reinterpret_cast<const Unit*>(from + at);
  });
}

/// With the eight bytes of `pattern`, over and over.
extern "C" __global__ void fill_bytes(char* to, unsigned long long pattern, size_t bytes) {
  for_each_unit(to, bytes, [=](size_t at, auto unit) {
    using Unit = decltype(unit);
    *reinterpret_cast<Unit*>(to + at) = static_cast<Unit>(pattern >> (at % 8 * 8));
  });
}

/// Adds to `sum`, so that the order of the threads does not matter.
extern "C" __global__ void add_fingerprint(const char* memory, size_t bytes,
                                           unsigned long long* sum) {
  unsigned long long mine = 0;
  for_each_unit(memory, bytes, [&](size_t at, auto unit) {
    mine += scrambled((at + 1) * 0x9e3779b97f4a7c15 +
                      *reinterpret_cast<const decltype(unit)*>(memory + at));
  });
  if (mine != 0) atomicAdd(sum, mine);
}

/// Words from 1 to 63. A kernel that strays there finds harmless indices, or floats of nearly 0,
/// and hardly ever writes back what was there.
extern "C" __global__ void fill_guard(char* guard, size_t bytes) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < bytes; i += gridDim.x * blockDim.x) {
    const size_t address = reinterpret_cast<size_t>(guard + i);
    guard[i] = static_cast<char>(address % 4 == 0 ? 1 + scrambled(address) % 63 : 0);
  }
}

/// Shared memory keeps what the last kernel left there, which can be just what a faulty one lacks.
extern "C" __global__ void fill_shared(unsigned word, unsigned bytes) {
  extern __shared__ unsigned all_of_it[];
  volatile unsigned* words = all_of_it;
  for (unsigned i = threadIdx.x; i < bytes / 4; i += blockDim.x) words[i] = word;
}

extern "C" __global__ void evict_cache(const uint4* zeros, size_t count, unsigned* never_written) {
  evict(zeros, count, never_written);
}

extern "C" __global__ void wait_for_host(const volatile int* open) {
  wait_at_gate(open);
}

}  // namespace cudakit::kernels
