// What lets one definition serve both the CPU and the kernels.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define CUDAKIT_HOST_DEVICE __host__ __device__
/// Before a template whose argument may be a function of just one of the two.
#define CUDAKIT_FOR_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define CUDAKIT_HOST_DEVICE
#define CUDAKIT_FOR_EITHER_SIDE
#endif

// An array stays in a GPU's registers only if every index is known at compile time.
#ifdef __CUDA_ARCH__
#define CUDAKIT_UNROLL _Pragma("unroll")
#elif defined(CUDAKIT_UNROLL_ON_HOST)
#define CUDAKIT_UNROLL _Pragma("GCC unroll 16")
#else
#define CUDAKIT_UNROLL
#endif

namespace cudakit {

template <class To, class From>
CUDAKIT_HOST_DEVICE To reinterpret_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

constexpr unsigned warp_threads = 32;

/// On every GPU. As a launch bound, it caps a kernel's registers so that any block can launch.
constexpr unsigned largest_block = 1024;

// std::min and std::max are for the host alone.
CUDAKIT_HOST_DEVICE constexpr unsigned lesser(unsigned a, unsigned b) {
  return b < a ? b : a;
}

CUDAKIT_HOST_DEVICE constexpr unsigned greater(unsigned a, unsigned b) {
  return b > a ? b : a;
}

/// The position of the highest 1. `bits` must have one.
CUDAKIT_HOST_DEVICE inline unsigned highest_bit(unsigned bits) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(bits));
#else
  return 31 - static_cast<unsigned>(__builtin_clz(bits));
#endif
}

/// The position of the lowest 1. `bits` must have one.
CUDAKIT_HOST_DEVICE inline unsigned lowest_bit(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(bits)) - 1;
#else
  return static_cast<unsigned>(__builtin_ctzll(bits));
#endif
}

CUDAKIT_HOST_DEVICE inline unsigned count_ones(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return static_cast<unsigned>(__builtin_popcount(bits));
#endif
}

CUDAKIT_HOST_DEVICE constexpr std::uint64_t divide_up(std::uint64_t total, std::uint64_t part) {
  return total / part + (total % part != 0 ? 1 : 0);
}

}  // namespace cudakit
