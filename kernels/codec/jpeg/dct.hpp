// The 8x8 transforms, by Loeffler, Ligtenberg and Moschytz's factorisation. The constants' 13 bits
// and the places of rounding are those of libjpeg-turbo's accurate integer DCTs, so the results are
// the same to the bit.
#pragma once

#include "codec/jpeg/wave.hpp"

namespace cudakit::jpeg {

/// Row by row. Every index must be known at compile time, to keep it in registers.
using Matrix = int[block_samples];

/// The index in a Matrix of the k-th coefficient in zigzag order.
CUDAKIT_HOST_DEVICE constexpr unsigned unzigzag(unsigned k) {
  constexpr std::uint8_t order[block_samples] = {
      0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
      41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
      30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};
  return order[k];
}

namespace dct {

constexpr int constant_bits = 13;
constexpr int one = 1 << constant_bits;
/// Kept between the two passes.
constexpr int extra_bits = 2;

CUDAKIT_HOST_DEVICE inline int rounded(int value, int bits) {
  return (value + (1 << (bits - 1))) >> bits;
}

struct Two {
  int a, b;
};
struct Four {
  int a, b, c, d;
};

// Both of these matrices are symmetric, so they serve either direction. With c(k) the cosine of
// k pi / 16, their entries are sqrt(2) c(k), scaled by `one`.

/// Frequencies 2 and 6: the rotation (c2 c6; c6 -c2).
CUDAKIT_HOST_DEVICE constexpr Two mix_even(int a, int b) {
  const int shared = (a + b) * 4433;
  return {shared + a * 6270, shared - b * 15137};
}

/// Frequencies 1, 3, 5 and 7, in nine multiplications.
CUDAKIT_HOST_DEVICE constexpr Four mix_odd(int a, int b, int c, int d) {
  const int all = (a + b + c + d) * 9633;
  const int outer = (a + d) * -7373;
  const int inner = (b + c) * -20995;
  const int first_and_third = all - (a + c) * 3196;
  const int second_and_fourth = all - (b + d) * 16069;
  return {a * 12299 + outer + first_and_third, b * 25172 + inner + second_and_fourth,
          c * 16819 + inner + first_and_third, d * 2446 + outer + second_and_fourth};
}

/// Of the eight values that are `Step` apart. The results lose `bits`.
template <unsigned Step>
CUDAKIT_HOST_DEVICE void inverse_line(int* v, int bits) {
  const int sum = (v[0] + v[4 * Step]) * one;
  const int difference = (v[0] - v[4 * Step]) * one;
  const Two turned = mix_even(v[2 * Step], v[6 * Step]);
  const int even[] = {sum + turned.a, difference + turned.b, difference - turned.b, sum - turned.a};
  const Four mixed = mix_odd(v[Step], v[3 * Step], v[5 * Step], v[7 * Step]);
  const int odd[] = {mixed.a, mixed.b, mixed.c, mixed.d};
  CUDAKIT_UNROLL
  for (unsigned k = 0; k < 4; ++k) {
    v[k * Step] = rounded(even[k] + odd[k], bits);
    v[(7 - k) * Step] = rounded(even[k] - odd[k], bits);
  }
}

template <unsigned Step>
CUDAKIT_HOST_DEVICE void forward_line(int* v, int bits) {
  int sums[4];
  int differences[4];
  CUDAKIT_UNROLL
  for (unsigned k = 0; k < 4; ++k) {
    sums[k] = v[k * Step] + v[(7 - k) * Step];
    differences[k] = v[k * Step] - v[(7 - k) * Step];
  }
  const Two turned = mix_even(sums[0] - sums[3], sums[1] - sums[2]);
  const Four odd = mix_odd(differences[0], differences[1], differences[2], differences[3]);
  const int outer = sums[0] + sums[3];
  const int inner = sums[1] + sums[2];
  const int results[] = {(outer + inner) * one, odd.a, turned.a, odd.b,
                         (outer - inner) * one, odd.c, turned.b, odd.d};
  CUDAKIT_UNROLL
  for (unsigned k = 0; k < 8; ++k) v[k * Step] = rounded(results[k], bits);
}

/// Whether every value is at least -2^bits, and under 2^bits.
CUDAKIT_HOST_DEVICE inline bool fits(const Matrix& values, unsigned bits) {
  unsigned seen = 0;
  CUDAKIT_UNROLL
  for (const int value : values) seen |= static_cast<unsigned>(value) + (1U << bits);
  return seen >> (bits + 1) == 0;
}

}  // namespace dct

/// Coefficients to samples about 0. False if they are four times as large as an image can have:
/// there libjpeg-turbo's plain code wraps, and its SIMD code saturates.
CUDAKIT_HOST_DEVICE inline bool inverse_dct(Matrix& values) {
  if (!dct::fits(values, 12)) return false;
  CUDAKIT_UNROLL
  for (unsigned x = 0; x < block_side; ++x)
    dct::inverse_line<block_side>(values + x, dct::constant_bits - dct::extra_bits);
  if (!dct::fits(values, 14)) return false;
  CUDAKIT_UNROLL
  for (unsigned y = 0; y < block_side; ++y)
    dct::inverse_line<1>(values + block_side * y, dct::constant_bits + dct::extra_bits + 3);
  return dct::fits(values, 9);
}

/// Samples about 0 to eight times their coefficients.
CUDAKIT_HOST_DEVICE inline void forward_dct(Matrix& values) {
  CUDAKIT_UNROLL
  for (unsigned y = 0; y < block_side; ++y)
    dct::forward_line<1>(values + block_side * y, dct::constant_bits - dct::extra_bits);
  CUDAKIT_UNROLL
  for (unsigned x = 0; x < block_side; ++x)
    dct::forward_line<block_side>(values + x, dct::constant_bits + dct::extra_bits);
}

}  // namespace cudakit::jpeg
