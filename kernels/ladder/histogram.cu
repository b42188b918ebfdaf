// How many pixels have each value, in each colour. Many threads may want to add to one counter at
// once, so each add must be atomic; the rungs differ in how many must wait for each other.
// array/histogram.cu has the last rung.
#include "block/counting.cuh"

namespace cudakit::kernels {
namespace {

// Rung 1: the whole GPU queues at a few hundred counters, which live in the L2 cache.
template <class Sample>
__global__ void __launch_bounds__(largest_block)
    in_global_memory(const Sample* in, ImageShape shape, unsigned long long* counts) {
  for (std::size_t i = thread_in_grid(); i < sample_count(shape); i += threads_in_grid()) {
    const unsigned counter = counter_of(in, i, shape.channels);
    if (counter != not_counted) atomicAdd(&counts[counter], 1ULL);
  }
}

// Rung 2: each block has counters of its own, in shared memory, and adds them to the result once.
__global__ void __launch_bounds__(largest_block)
    in_shared_memory(const std::uint8_t* in, ImageShape shape, unsigned long long* counts) {
  constexpr unsigned counters = 3 * 256;
  __shared__ unsigned own[counters];
  for (unsigned k = threadIdx.x; k < counters; k += blockDim.x) own[k] = 0;
  __syncthreads();
  for (std::size_t i = thread_in_grid(); i < sample_count(shape); i += threads_in_grid()) {
    const unsigned counter = counter_of(in, i, shape.channels);
    if (counter != not_counted) atomicAdd(&own[counter], 1U);
  }
  __syncthreads();
  for (unsigned k = threadIdx.x; k < counters; k += blockDim.x) {
    if (own[k] != 0) atomicAdd(&counts[k], static_cast<unsigned long long>(own[k]));
  }
}

}  // namespace

HistogramKernel histogram_rung(std::string_view name, DType samples) {
  if (name == "copies") return histogram_in_copies(samples);
  if (name != "global" && name != "shared") return {};
  // The counters of 16-bit samples do not fit shared memory.
  if (size_of(samples) == 2) return HistogramKernel::of(in_global_memory<std::uint16_t>);
  return name == "global" ? HistogramKernel::of(in_global_memory<std::uint8_t>)
                          : HistogramKernel::of(in_shared_memory);
}

}  // namespace cudakit::kernels
