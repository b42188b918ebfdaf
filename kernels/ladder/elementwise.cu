// add and scale. Each element is read once and written once, so the only thing that can be tuned
// is how well the memory system is used. array/elementwise.cu has the last rung.
#include "block/numbers.cuh"
#include "block/threads.cuh"

namespace cudakit::kernels {
namespace {

// Rung 1: one thread an element. The grid is rounded up to whole blocks, so the last threads must
// check that they have an element at all.
__global__ void simple_add(const float* a, const float* b, float* c, size_t n) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

void launch_simple_add(const Configuration& at, Input left, Input right,
                       ElementwiseSettings /*settings*/, Output out, Count n) {
  const auto* a = static_cast<const float*>(left);
  const auto* b = static_cast<const float*>(right);
  auto* c = static_cast<float*>(out);
  const auto [grid, block, shared_bytes, stream] = at;
  simple_add<<<grid, block, shared_bytes, stream>>>(a, b, c, n);
}

// The same for any other type or operation. apply<Op> is its + or *, and b may be a scalar. Number
// and Results look after integers that overflow.
template <ElementOp Op, class T>
__global__ void simple(const Number<T>* a, Second<Op, T> b, Results<T> c, std::size_t n) {
  const std::size_t i = thread_in_grid();
  if (i < n) c[i] = apply<Op>(a[i], b[i]);
}

// Rung 2, slower on purpose: each thread takes a run of its own, as a CPU thread would. A warp's 32
// accesses then fall in 32 different cache lines, and cannot be coalesced into one request.
template <ElementOp Op, class T>
__global__ void __launch_bounds__(largest_block)
    strided(const Number<T>* a, Second<Op, T> b, Results<T> c, std::size_t n) {
  const std::size_t run = divide_up(n, threads_in_grid());
  const std::size_t first = thread_in_grid() * run;
  for (std::size_t i = first; i < first + run && i < n; ++i) c[i] = apply<Op>(a[i], b[i]);
}

// Rung 3: the grid steps through the data as one, so neighbours read neighbours again. Any grid
// covers any length, and the cost of starting a block is spread over many elements.
template <ElementOp Op, class T>
__global__ void __launch_bounds__(largest_block)
    grid_stride(const Number<T>* a, Second<Op, T> b, Results<T> c, std::size_t n) {
  for (std::size_t i = thread_in_grid(); i < n; i += threads_in_grid()) {
    c[i] = apply<Op>(a[i], b[i]);
  }
}

template <ElementOp Op, class T>
ElementwiseKernel launcher(void (*kernel)(const Number<T>*, Second<Op, T>, Results<T>, Count)) {
  return {entry(kernel), [kernel](const Configuration& at, Input a, Input b,
                                  ElementwiseSettings settings, Output out, Count n) {
            kernel<<<at.grid, at.block, 0, at.stream>>>(
                static_cast<const Number<T>*>(a),
                Second<Op, T>{static_cast<const Number<T>*>(b), {settings.scalar.as<T>()}},
                Results<T>{static_cast<T*>(out), settings}, n);
          }};
}

template <ElementOp Op, class T>
ElementwiseKernel rung_named(std::string_view name) {
  if (name == "strided") return launcher(strided<Op, T>);
  if (name == "grid-stride") return launcher(grid_stride<Op, T>);
  if (name != "simple") return {};
  if constexpr (Op == ElementOp::add && std::is_same_v<T, float>) {
    return {entry(simple_add), launch_simple_add};
  } else {
    return launcher(simple<Op, T>);
  }
}

}  // namespace

ElementwiseKernel elementwise_rung(std::string_view name, ElementOp op, DType dtype) {
  if (name == "vector") return vector_elementwise(op, dtype);
  return with_op(op, [&]<class Op>(Op) {
    return with_type(dtype, [&]<class T>(T) { return rung_named<Op::value, T>(name); });
  });
}

}  // namespace cudakit::kernels
