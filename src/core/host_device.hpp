// What lets one definition serve both the CPU and the kernels.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define CUDAKIT_HOST_DEVICE __host__ __device__
#else
#define CUDAKIT_HOST_DEVICE
#endif

namespace cudakit {

template <class To, class From>
CUDAKIT_HOST_DEVICE To reinterpret_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

CUDAKIT_HOST_DEVICE constexpr std::uint64_t divide_up(std::uint64_t total, std::uint64_t part) {
  return total / part + (total % part != 0 ? 1 : 0);
}

}  // namespace cudakit
