// add and scale. Each element is read once and written once, so the only thing that can be tuned
// is how well the memory system is used.
#include "core/arithmetic.hpp"
#include "ladder/entries.cuh"
#include "ladder/pack_arithmetic.cuh"
#include "ladder/threads.cuh"

namespace cudakit::kernels {
namespace {

/// Keeps the lowest index. Looking first spares the atomic when a great many elements overflow.
__device__ void report_overflow(const Rule& rule, std::size_t i) {
  const unsigned long long index = rule.first_index + i;
  if (rule.first_overflow != nullptr && index < *rule.first_overflow)
    atomicMin(rule.first_overflow, index);
}

/// a[i] + b[i], a[i] + scalar or a[i] * scalar. For floats, that is all that the compiler leaves.
template <ElementOp Op, class T>
__device__ T element_at(const T* a, const T* b, const Rule& rule, std::size_t i) {
  const T right = reads_two_arrays<Op> ? b[i] : rule.scalar.as<T>();
  const Outcome<T> outcome = combine<Op>(a[i], right, rule.saturate);
  if (outcome.overflowed) report_overflow(rule, i);
  return outcome.value;
}

// Rung 1: one thread an element. The grid is rounded up to whole blocks, so the last threads must
// check that they have an element at all.
template <ElementOp Op, class T>
__global__ void __launch_bounds__(largest_block)
    simple(const T* a, const T* b, Rule rule, T* out, std::size_t n) {
  const std::size_t i = thread_in_grid();
  if (i < n) out[i] = element_at<Op>(a, b, rule, i);
}

// Rung 2, slower on purpose: each thread takes a run of its own, as a CPU thread would. A warp's 32
// accesses then fall in 32 different cache lines, and cannot be coalesced into one request.
template <ElementOp Op, class T>
__global__ void __launch_bounds__(largest_block)
    strided(const T* a, const T* b, Rule rule, T* out, std::size_t n) {
  const std::size_t run = divide_up(n, threads_in_grid());
  const std::size_t first = thread_in_grid() * run;
  for (std::size_t i = first; i < first + run && i < n; ++i) {
    out[i] = element_at<Op>(a, b, rule, i);
  }
}

// Rung 3: the grid steps through the data as one, so neighbours read neighbours again. Any grid
// covers any length, and the cost of starting a block is spread over many elements.
template <ElementOp Op, class T>
__global__ void __launch_bounds__(largest_block)
    grid_stride(const T* a, const T* b, Rule rule, T* out, std::size_t n) {
  for (std::size_t i = thread_in_grid(); i < n; i += threads_in_grid()) {
    out[i] = element_at<Op>(a, b, rule, i);
  }
}

// Rung 4: 16 bytes in each access. With 4 bytes a thread, even a full GPU has too few bytes in
// flight to keep its memory busy.
template <ElementOp Op, class T>
__global__ void __launch_bounds__(largest_block)
    vector(const T* a, const T* b, Rule rule, T* out, std::size_t n) {
  const PackedRange<T> range(n, a, reads_two_arrays<Op> ? b : a, out);
  for (std::size_t pack = thread_in_grid(); pack < range.count(); pack += threads_in_grid()) {
    const Pack<T> left = load(range.packs(a) + pack);
    const Pack<T> right = reads_two_arrays<Op> ? load(range.packs(b) + pack) : left;
    const Outcome<Pack<T>> outcome = combine_packs<Op>(left, right, rule);
    if (outcome.overflowed && rule.first_overflow != nullptr) {
      // Read again to say where: keeping each element's verdict would cost registers.
#pragma unroll 1
      for (unsigned i = 0; i < Pack<T>::size; ++i)
        element_at<Op>(a, b, rule, range.start_of(pack) + i);
    }
    store(range.packs(out) + pack, outcome.value);
  }
  range.for_each_loose([&](std::size_t i) { out[i] = element_at<Op>(a, b, rule, i); });
}

template <class Pick>
const void* instance(const Variant& variant, Pick pick) {
  return with_op(variant.op, [&](auto op) {
    return with_type(variant.dtype, [&](auto element) { return pick(op, element); });
  });
}

}  // namespace

const void* elementwise_simple(const Variant& variant) {
  return instance(variant, []<class Op, class T>(Op, T) { return entry(simple<Op::value, T>); });
}

const void* elementwise_strided(const Variant& variant) {
  return instance(variant, []<class Op, class T>(Op, T) { return entry(strided<Op::value, T>); });
}

const void* elementwise_grid_stride(const Variant& variant) {
  return instance(variant,
                  []<class Op, class T>(Op, T) { return entry(grid_stride<Op::value, T>); });
}

const void* elementwise_vector(const Variant& variant) {
  return instance(variant, []<class Op, class T>(Op, T) { return entry(vector<Op::value, T>); });
}

}  // namespace cudakit::kernels
