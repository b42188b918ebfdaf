// The kernels that keep, restore and recognise the memory of a user's program. They are built with
// that program, so this includes nothing.
#pragma once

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
static __global__ void copy_bytes(char* to, const char* from, size_t bytes) {
  const size_t alignment = reinterpret_cast<size_t>(to) | reinterpret_cast<size_t>(from);
  for_each_unit(reinterpret_cast<void*>(alignment), bytes, [=](size_t at, auto unit) {
    using Unit = decltype(unit);
    *reinterpret_cast<Unit*>(to + at) = *reinterpret_cast<const Unit*>(from + at);
  });
}

static __global__ void fill_bytes(char* to, unsigned char byte, size_t bytes) {
  for_each_unit(to, bytes, [=](size_t at, auto unit) {
    using Unit = decltype(unit);
    *reinterpret_cast<Unit*>(to + at) = static_cast<Unit>(0x01010101U * byte);
  });
}

/// Adds to `sum`, so that the order of the threads does not matter.
static __global__ void add_fingerprint(const char* memory, size_t bytes, unsigned long long* sum) {
  unsigned long long mine = 0;
  for_each_unit(memory, bytes, [&](size_t at, auto unit) {
    mine += scrambled((at + 1) * 0x9e3779b97f4a7c15 +
                      *reinterpret_cast<const decltype(unit)*>(memory + at));
  });
  if (mine != 0) atomicAdd(sum, mine);
}

/// Words from 1 to 63. A kernel that strays there finds harmless indices, or floats of nearly 0,
/// and hardly ever writes back what was there.
static __global__ void fill_guard(char* guard, size_t bytes) {
  const size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  const size_t address = reinterpret_cast<size_t>(guard + i);
  if (i < bytes) guard[i] = static_cast<char>(address % 4 == 0 ? 1 + scrambled(address) % 63 : 0);
}

}  // namespace cudakit::kernels
