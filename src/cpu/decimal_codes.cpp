// The compiler makes SIMD of these loops.
#include "cpu/decimal_codes.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "cpu/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/decimal_codes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {

constexpr DecimalCode nan_code = 0x7fff'ffff;
constexpr std::array<double, most_decimal_places + 1> scales{1e0, 1e1, 1e2, 1e3, 1e4,
                                                             1e5, 1e6, 1e7, 1e8, 1e9};

/// Dividing is slow, so it multiplies by the reciprocal in two parts. The upper has 22 bits, which
/// makes its product exact.
struct Decoder {
  double scale;
  double upper = std::bit_cast<double>(std::bit_cast<std::uint64_t>(1 / scale) >> 31 << 31);
  double lower = (1 - upper * scale) / scale;

  [[nodiscard]] HWY_INLINE std::uint64_t bits_of(DecimalCode code) const {
    const auto size = static_cast<double>(static_cast<std::int32_t>(code & nan_code));
    const double value =
        size == nan_code ? std::numeric_limits<double>::quiet_NaN() : size * upper + size * lower;
    return std::bit_cast<std::uint64_t>(value) | std::uint64_t{code & ~nan_code} << 32;
  }
};

bool pack_decimals(const std::uint8_t* doubles, std::size_t places, std::span<DecimalCode> codes) {
  const Decoder decoder{scales[places]};
  std::uint64_t lost = 0;
  for (DecimalCode& code : codes) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, doubles, sizeof bits);
    doubles += sizeof bits;
    const double size = std::fabs(std::bit_cast<double>(bits)) * decoder.scale + 0.5;
    code = static_cast<DecimalCode>(static_cast<std::int32_t>(size < nan_code ? size : nan_code)) |
           (static_cast<DecimalCode>(bits >> 32) & ~nan_code);
    lost |= bits ^ decoder.bits_of(code);
  }
  return lost == 0;
}

void unpack_decimals(std::span<const DecimalCode> codes, std::size_t places,
                     std::uint8_t* doubles) {
  const Decoder decoder{scales[places]};
  for (const DecimalCode code : codes) {
    const std::uint64_t bits = decoder.bits_of(code);
    std::memcpy(doubles, &bits, sizeof bits);
    doubles += sizeof bits;
  }
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudakit::cpu {

bool pack_decimals(const std::uint8_t* doubles, std::size_t places, std::span<DecimalCode> codes) {
  return CUDAKIT_DISPATCH(pack_decimals)(doubles, places, codes);
}

void unpack_decimals(std::span<const DecimalCode> codes, std::size_t places,
                     std::uint8_t* doubles) {
  CUDAKIT_DISPATCH(unpack_decimals)(codes, places, doubles);
}

}  // namespace cudakit::cpu
#endif
