// Chooses among the versions of a function that Highway has compiled, one for each instruction
// set. Highway's own dispatcher is in libhwy.so, whose loading would add 5 ms to every start.
//
// A function that needs real vectors is compiled only where CUDAKIT_HAS_VECTORS holds, and
// CUDAKIT_DISPATCH_VECTORS gives null for it elsewhere.
#pragma once

#include <array>
#include <string_view>

// Highway's assertions, which a sanitizer would turn on, are in that library too.
#define HWY_IS_DEBUG_BUILD 0

#if defined(__x86_64__)
// A build for one machine leaves out the levels between the portable one and that machine's.
#ifndef CUDAKIT_SIMD_TARGETS
#define CUDAKIT_SIMD_TARGETS (HWY_SSE4 | HWY_AVX2 | HWY_AVX3 | HWY_AVX3_DL)
#endif
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | ((HWY_SSE4 | HWY_AVX2 | HWY_AVX3 | HWY_AVX3_DL) & ~(CUDAKIT_SIMD_TARGETS)))
#define HWY_WANT_AVX3_DL
#define CUDAKIT_DISPATCH(function)                                                  \
  cudakit::cpu::for_this_cpu(&HWY_STATIC_DISPATCH(function),                        \
                             {HWY_CHOOSE_SSE4(function), HWY_CHOOSE_AVX2(function), \
                              HWY_CHOOSE_AVX3(function), HWY_CHOOSE_AVX3_DL(function)})
#define CUDAKIT_DISPATCH_VECTORS(function)                                                       \
  cudakit::cpu::for_this_cpu<decltype(&(function))>(                                             \
      nullptr, {HWY_CHOOSE_SSE4(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function), \
                HWY_CHOOSE_AVX3_DL(function)})
#define CUDAKIT_HAS_VECTORS (HWY_TARGET <= HWY_SSE4)
#else
// -march=native may offer SVE, whose vectors have no size and so cannot be put in an array.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_COMPILE_ONLY_STATIC
#define CUDAKIT_DISPATCH(function) (&HWY_STATIC_DISPATCH(function))
#ifdef __aarch64__
#define CUDAKIT_DISPATCH_VECTORS CUDAKIT_DISPATCH
#define CUDAKIT_HAS_VECTORS 1
#else
#define CUDAKIT_DISPATCH_VECTORS(function) static_cast<decltype(&(function))>(nullptr)
#define CUDAKIT_HAS_VECTORS 0
#endif
#endif

namespace cudakit::cpu {

enum class Simd { portable, sse4, avx2, avx512, avx512_vbmi };

/// The best that the CPU and the build have, or the lower one that $CUDAKIT_SIMD names; but never
/// less than -march assumes.
Simd simd_level();

std::string_view name_of(Simd level);

/// `wider` has a version for each level above portable, or null for one that was not compiled.
template <class Function>
Function for_this_cpu(Function baseline, const std::array<Function, 4>& wider) {
  auto level = static_cast<std::size_t>(simd_level());
  while (level > 0 && wider[level - 1] == nullptr) --level;
  return level > 0 ? wider[level - 1] : baseline;
}

}  // namespace cudakit::cpu
