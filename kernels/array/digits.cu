// One pass of a radix selection: a histogram of the next digit of the keys that are still in play.
#include "block/turns.cuh"
#include "launchers.cuh"

namespace cudakit::kernels {
namespace {

/// A block counts in shared memory, in 32 bits, so a launch takes fewer than 2^32 elements.
template <class T, unsigned Prefixes>
__global__ void __launch_bounds__(largest_block)
    digits(const T* in, std::size_t n, DigitFilter filter, unsigned long long* counts) {
  using Key = RadixKey<T>;
  __shared__ unsigned of_block[Prefixes << tuning::digit_bits];
  const unsigned counters = filter.count << filter.bits;
  for (unsigned i = threadIdx.x; i < counters; i += blockDim.x) of_block[i] = 0;
  __syncthreads();

  const unsigned digit_mask = (1U << filter.bits) - 1;
  read_in_turns(in, n, [&](const auto& values, std::size_t /*index*/) {
    for (const T value : values) {
      const Key key = radix_key(value);
      const Key prefix = key & static_cast<Key>(filter.prefix_mask);
      // Unused prefixes repeat the last, so the first that matches is the one.
      unsigned row = Prefixes;
      for (unsigned k = Prefixes; k-- > 0;)
        row = prefix == static_cast<Key>(filter.prefixes[k]) ? k : row;
      const unsigned digit = static_cast<unsigned>(key >> filter.shift) & digit_mask;
      if (row < Prefixes) atomicAdd(&of_block[(row << filter.bits) + digit], 1U);
    }
  });

  __syncthreads();
  for (unsigned i = threadIdx.x; i < counters; i += blockDim.x) {
    if (of_block[i] != 0) atomicAdd(counts + i, static_cast<unsigned long long>(of_block[i]));
  }
}

}  // namespace

DigitKernel count_digits(DType dtype, std::size_t prefixes) {
  return with_type(dtype, [&]<class T>(T) {
    return DigitKernel::of(prefixes == 1 ? digits<T, 1> : digits<T, tuning::digit_prefixes>);
  });
}

}  // namespace cudakit::kernels
