#include "cpu/dispatch.hpp"

#include <hwy/detect_targets.h>

#include <algorithm>
#include <cstdlib>

#include "base/errors.hpp"

namespace cudakit::cpu {
namespace {

constexpr std::array<std::string_view, 5> names{"portable", "sse4", "avx2", "avx512",
                                                "avx512-vbmi"};

Simd detect() {
#if defined(__x86_64__)
  // Each list is what Highway lets the compiler use for that target.
#define HAS(feature) (__builtin_cpu_supports(feature) != 0)
  if (!(HAS("sse4.2") && HAS("pclmul") && HAS("aes"))) return Simd::portable;
  if (!(HAS("avx2") && HAS("bmi2") && HAS("fma") && HAS("f16c"))) return Simd::sse4;
  if (!(HAS("avx512vl") && HAS("avx512dq") && HAS("avx512bw"))) return Simd::avx2;
  const bool ice_lake = HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512vnni") &&
                        HAS("avx512bitalg") && HAS("avx512vpopcntdq") && HAS("vpclmulqdq") &&
                        HAS("gfni");
#undef HAS
  return ice_lake ? Simd::avx512_vbmi : Simd::avx512;
#else
  return Simd::portable;
#endif
}

/// Highway compiles no version below this one. Its better targets have the lower numbers.
constexpr Simd baseline = HWY_STATIC_TARGET <= HWY_AVX3_DL ? Simd::avx512_vbmi
                          : HWY_STATIC_TARGET <= HWY_AVX3  ? Simd::avx512
                          : HWY_STATIC_TARGET <= HWY_AVX2  ? Simd::avx2
                          : HWY_STATIC_TARGET <= HWY_SSE4  ? Simd::sse4
                                                           : Simd::portable;

/// The best level that the build has, up to `most`.
Simd best_compiled(Simd most) {
#ifdef CUDAKIT_SIMD_TARGETS
  constexpr std::array<std::int64_t, 4> targets{HWY_SSE4, HWY_AVX2, HWY_AVX3, HWY_AVX3_DL};
  auto level = static_cast<std::size_t>(most);
  while (level > 0 && (targets[level - 1] & (CUDAKIT_SIMD_TARGETS)) == 0) --level;
  return static_cast<Simd>(level);
#else
  return most;
#endif
}

Simd choose() {
  const char* limit = std::getenv("CUDAKIT_SIMD");
  if (limit == nullptr || *limit == '\0') return detect();
  const auto* named = std::ranges::find(names, limit);
  if (named == names.end()) {
    fail_usage("CUDAKIT_SIMD={}: choose from portable, sse4, avx2, avx512, avx512-vbmi", limit);
  }
  return std::min(detect(), static_cast<Simd>(named - names.begin()));
}

}  // namespace

Simd simd_level() {
  static const Simd level = std::max(best_compiled(choose()), baseline);
  return level;
}

std::string_view name_of(Simd level) {
  return names[static_cast<std::size_t>(level)];
}

}  // namespace cudakit::cpu
