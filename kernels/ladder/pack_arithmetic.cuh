// What add and scale do to a whole pack. It has overflowed if any of its elements has.
#pragma once

#include "ladder/entries.cuh"
#include "ladder/packs.cuh"

namespace cudakit::kernels {

/// The compiler would unpack and pack bytes more slowly than memory delivers them. A dot product
/// picks a byte out, with its sign, in one instruction.
template <ElementOp Op, bool Saturate, class T>
__device__ Outcome<Pack<T>> combine_bytes(Pack<T> left, Pack<T> right, T scalar) {
  using Wide = Widened<T>;
  constexpr Wide least = least_of<T>;
  Pack<unsigned> words;
  unsigned above_least = 0;
  for (unsigned word = 0; word < words.size; ++word) {
    Wide four[4];
    for (unsigned k = 0; k < 4; ++k) {
      const auto byte_of = [&](Pack<T> pack) {
        return __dp4a(reinterpret_bits<Pack<Wide>>(pack).items[word], Wide{1} << 8 * k, Wide{0});
      };
      four[k] = arithmetic<Op>(byte_of(left), reads_two_arrays<Op> ? byte_of(right) : Wide{scalar});
      above_least |= four[k] - least;
      if (Saturate) four[k] = min(max(four[k], least), Wide{most_of<T>});
    }
    words.items[word] = __byte_perm(__byte_perm(four[0], four[1], 0x40),
                                    __byte_perm(four[2], four[3], 0x40), 0x5410);
  }
  return {reinterpret_bits<Pack<T>>(words), above_least > 0xff};
}

template <ElementOp Op, class T>
__device__ Outcome<Pack<T>> combine_packs(Pack<T> left, Pack<T> right, const Rule& rule) {
  const T scalar = rule.scalar.as<T>();
  if constexpr (sizeof(T) == 1) {
    return rule.saturate ? combine_bytes<Op, true>(left, right, scalar)
                         : combine_bytes<Op, false>(left, right, scalar);
  } else {
    bool overflowed = false;  // Not a bit mask, a test of which ptxas 13.0 can get wrong.
    for (unsigned i = 0; i < Pack<T>::size; ++i) {
      const Outcome<T> outcome =
          combine<Op>(left.items[i], reads_two_arrays<Op> ? right.items[i] : scalar, rule.saturate);
      left.items[i] = outcome.value;
      overflowed |= outcome.overflowed;
    }
    return {left, overflowed};
  }
}

}  // namespace cudakit::kernels
