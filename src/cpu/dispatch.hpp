// Chooses among the versions of a function that Highway has compiled, one for each instruction
// set. Highway's own dispatcher is in libhwy.so, whose loading would add 5 ms to every start.
#pragma once

#include <string_view>

#if defined(__x86_64__)
#define HWY_DISABLED_TARGETS HWY_SSSE3
#define HWY_WANT_AVX3_DL
#define CUDAKIT_DISPATCH(function)                                                                 \
  cudakit::cpu::for_this_cpu(&HWY_STATIC_DISPATCH(function), &N_SSE4::function, &N_AVX2::function, \
                             &N_AVX3::function, &N_AVX3_DL::function)
#else
#define HWY_COMPILE_ONLY_STATIC
#define CUDAKIT_DISPATCH(function) (&HWY_STATIC_DISPATCH(function))
#endif

namespace cudakit::cpu {

enum class Simd { portable, sse4, avx2, avx512, avx512_vbmi };

/// The best that the CPU has, or the lower one that $CUDAKIT_SIMD names.
Simd simd_level();

std::string_view name_of(Simd level);

template <class Function, class... Wider>
Function for_this_cpu(Function portable, Wider... wider) {
  const Function versions[] = {portable, wider...};
  return versions[static_cast<int>(simd_level())];
}

}  // namespace cudakit::cpu
