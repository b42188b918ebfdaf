// f16 and bf16 only store a number: as in NumPy, arithmetic is done in f32 and rounded back. The
// host's versions have no branches, so that loops over them become SIMD.
#pragma once

#include <cstdint>

#include "core/host_device.hpp"
#include "cudakit/elements.hpp"

namespace cudakit {

/// The difference of the two exponent biases, where a float keeps its exponent.
constexpr std::uint32_t half_rebias = (127 - 15) << 23;

CUDAKIT_HOST_DEVICE inline float widen(Half half) {
#ifdef __CUDA_ARCH__
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half.bits));
  return value;
#else
  const std::uint32_t magnitude = half.bits & 0x7fffU;
  const auto subnormal =
      reinterpret_bits<std::uint32_t>(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
  const std::uint32_t normal =
      (magnitude << 13) + (magnitude >= 0x7c00 ? 2 * half_rebias : half_rebias);
  return reinterpret_bits<float>((half.bits & 0x8000U) << 16 |
                                 (magnitude < 0x400 ? subnormal : normal));
#endif
}

CUDAKIT_HOST_DEVICE inline Half to_half(float value) {
#ifdef __CUDA_ARCH__
  Half half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
  return half;
#else
  const auto bits = reinterpret_bits<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7fffffffU;
  // Beside 0.5, a float's last place is worth a subnormal half's, so the addition does the
  // rounding.
  const std::uint32_t subnormal =
      reinterpret_bits<std::uint32_t>(reinterpret_bits<float>(magnitude) + 0.5F) - 0x3f000000U;
  const std::uint32_t normal = (magnitude - half_rebias + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const std::uint32_t number = magnitude < 0x38800000U ? subnormal : lesser(normal, 0x7c00);
  return {static_cast<std::uint16_t>((bits >> 16 & 0x8000U) |
                                     (magnitude > 0x7f800000U ? 0x7e00 : number))};
#endif
}

/// For rounding further: it is made odd if inexact, so it is never a false tie.
CUDAKIT_HOST_DEVICE inline float rounded_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  auto bits = reinterpret_bits<std::uint32_t>(nearest);
  if (nearest < value || nearest > value) {
    const bool beyond = (nearest > value) == (value > 0);
    bits = (beyond ? bits - 1 : bits) | 1;
  }
  return reinterpret_bits<float>(bits);
}

CUDAKIT_HOST_DEVICE inline Half to_half(double value) {
  return to_half(rounded_to_odd(value));
}

CUDAKIT_HOST_DEVICE inline float widen(BFloat16 value) {
  return reinterpret_bits<float>(std::uint32_t{value.bits} << 16);
}

CUDAKIT_HOST_DEVICE inline BFloat16 to_bfloat16(float value) {
  const auto bits = reinterpret_bits<std::uint32_t>(value);
  const std::uint32_t nearest = bits + 0x7fff + (bits >> 16 & 1);
  const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
  return {static_cast<std::uint16_t>((is_nan ? bits | 0x400000U : nearest) >> 16)};
}

CUDAKIT_HOST_DEVICE inline BFloat16 to_bfloat16(double value) {
  return to_bfloat16(rounded_to_odd(value));
}

template <class T>
concept ShortFloat = OneOf<T, Half, BFloat16>;

}  // namespace cudakit
