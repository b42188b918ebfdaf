// The last rung of add and scale, which works on packs of 16 bytes. A pack has overflowed if any of
// its elements has.
#include "block/numbers.cuh"
#include "block/packs.cuh"

namespace cudakit::kernels {
namespace {

/// The compiler would unpack and pack bytes more slowly than memory delivers them. A dot product
/// picks a byte out, with its sign, in one instruction.
template <ElementOp Op, bool Saturate, class T>
__device__ Outcome<Pack<T>> combine_bytes(Pack<T> left, Pack<T> right, T scalar) {
  using Wide = Widened<T>;
  constexpr Wide least = least_of<T>;  // NOLINT(bugprone-signed-char-misuse): it is a number.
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

/// A product of 128 bits would take so many registers that fewer threads fit on the GPU.
__device__ Outcome<std::int64_t> multiply(std::int64_t a, std::int64_t b, bool saturate) {
  const auto low = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * b);
  const std::int64_t high = __mul64hi(a, b);
  const bool overflowed = high != low >> 63;
  return {overflowed && saturate ? most_of<std::int64_t> ^ high >> 63 : low, overflowed};
}

template <ElementOp Op, class T>
__device__ Outcome<T> combine_one(T left, T right, bool saturate) {
  if constexpr (Op == ElementOp::scale && std::is_same_v<T, std::int64_t>) {
    return multiply(left, right, saturate);
  } else {
    return combine<Op>(left, right, saturate);
  }
}

template <ElementOp Op, class T>
__device__ Outcome<Pack<T>> combine_packs(Pack<T> left, Pack<T> right,
                                          const ElementwiseSettings& settings) {
  const T scalar = settings.scalar.as<T>();
  if constexpr (sizeof(T) == 1) {
    return settings.saturate ? combine_bytes<Op, true>(left, right, scalar)
                             : combine_bytes<Op, false>(left, right, scalar);
  } else {
    bool overflowed = false;  // Not a bit mask, a test of which ptxas 13.0 can get wrong.
    for (unsigned i = 0; i < Pack<T>::size; ++i) {
      const Outcome<T> outcome = combine_one<Op>(
          left.items[i], reads_two_arrays<Op> ? right.items[i] : scalar, settings.saturate);
      left.items[i] = outcome.value;
      overflowed |= outcome.overflowed;
    }
    return {left, overflowed};
  }
}

template <ElementOp Op, class T>
__device__ T element_at(const T* a, const T* b, const ElementwiseSettings& settings,
                        std::size_t i) {
  const T right = reads_two_arrays<Op> ? b[i] : settings.scalar.as<T>();
  return Expression<Op, T>{a[i], right}.evaluate(settings, i);
}

// Rung 4: 16 bytes in each access. With 4 bytes a thread, even a full GPU has too few bytes in
// flight to keep its memory busy.
template <ElementOp Op, class T>
__global__ void __launch_bounds__(largest_block)
    vector(const T* a, const T* b, ElementwiseSettings settings, T* out, std::size_t n) {
  const PackedRange<T> range(n, a, reads_two_arrays<Op> ? b : a, out);
  for (std::size_t pack = thread_in_grid(); pack < range.count(); pack += threads_in_grid()) {
    const Pack<T> left = load(range.packs(a) + pack);
    const Pack<T> right = reads_two_arrays<Op> ? load(range.packs(b) + pack) : left;
    const Outcome<Pack<T>> outcome = combine_packs<Op>(left, right, settings);
    if (outcome.overflowed && settings.first_overflow != nullptr) {
      // Read again to say where: keeping each element's verdict would cost registers.
#pragma unroll 1
      for (unsigned i = 0; i < Pack<T>::size; ++i)
        element_at<Op>(a, b, settings, range.start_of(pack) + i);
    }
    store(range.packs(out) + pack, outcome.value);
  }
  range.for_each_unpacked([&](std::size_t i) { out[i] = element_at<Op>(a, b, settings, i); });
}

}  // namespace

ElementwiseKernel vector_elementwise(ElementOp op, DType dtype) {
  return with_op(op, [&]<class Op>(Op) {
    return with_type(dtype, []<class T>(T) { return ElementwiseKernel::of(vector<Op::value, T>); });
  });
}

}  // namespace cudakit::kernels
