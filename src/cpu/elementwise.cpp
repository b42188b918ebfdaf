#include <algorithm>

#include "cpu/dispatch.hpp"
#include "cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/elementwise.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <ElementOp Op, class T>
struct Inputs {
  const T* a;
  const T* b;
  T scalar;

  [[nodiscard]] HWY_INLINE Outcome<T> at(std::size_t i, bool saturate = false) const {
    return combine<Op>(a[i], reads_two_arrays<Op> ? b[i] : scalar, saturate);
  }
};

/// Any other operation is left to the compiler, in apply_in_blocks().
template <ElementOp Op>
constexpr bool has_simd_form =
    Op == ElementOp::add || Op == ElementOp::add_scalar || Op == ElementOp::scale;

template <ElementOp Op, class T>
void apply_to_floats(Inputs<Op, T> in, T* out, std::size_t n, bool bypass_cache) {
  const hn::ScalableTag<T> tag;
  const std::size_t lanes = hn::Lanes(tag);
  std::size_t i = 0;
  for (; i < n && reinterpret_cast<std::uintptr_t>(out + i) % (lanes * sizeof(T)) != 0; ++i) {
    out[i] = in.at(i).value;
  }
  for (; i + lanes <= n; i += lanes) {
    const auto left = hn::LoadU(tag, in.a + i);
    const auto right = reads_two_arrays<Op> ? hn::LoadU(tag, in.b + i) : hn::Set(tag, in.scalar);
    const auto result = Op == ElementOp::scale ? hn::Mul(left, right) : hn::Add(left, right);
    if (bypass_cache) {
      hn::Stream(result, tag, out + i);
    } else {
      hn::Store(result, tag, out + i);
    }
  }
  for (; i < n; ++i) out[i] = in.at(i).value;
  if (bypass_cache) hwy::FlushStream();
}

/// The compiler makes SIMD of this loop. Results wait in a block of their own, so that it need not
/// fear aliasing, and so that inputs which `out` replaces are still there to find an overflow in.
template <bool Saturate, ElementOp Op, class T>
std::uint64_t apply_in_blocks(Inputs<Op, T> in, T* out, std::size_t n, bool stop_at_overflow) {
  constexpr std::size_t block_size = 4096 / sizeof(T);
  HWY_ALIGN T block[block_size];
  for (std::size_t first = 0; first < n; first += block_size) {
    const std::size_t count = std::min(block_size, n - first);
    unsigned overflowed = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const Outcome<T> outcome = in.at(first + i, Saturate);
      block[i] = outcome.value;
      overflowed |= outcome.overflowed ? 1U : 0U;
    }
    if (!Saturate && stop_at_overflow && overflowed != 0) {
      while (!in.at(first).overflowed) ++first;
      return first;
    }
    std::copy_n(block, count, out + first);
  }
  return no_overflow;
}

std::uint64_t elementwise(const ElementwiseJob& job, bool bypass_cache) {
  return with_op(job.op, [&]<class Op>(Op) {
    return with_type(job.dtype, [&]<class T>(T) {
      const Inputs<Op::value, T> in{static_cast<const T*>(job.operands[0].data),
                                    static_cast<const T*>(job.operands[1].data),
                                    job.scalar.as<T>()};
      T* out = static_cast<T*>(job.out);
      if constexpr (std::is_floating_point_v<T> && has_simd_form<Op::value>) {
        apply_to_floats(in, out, job.n, bypass_cache);
        return no_overflow;
      } else {
        return job.overflow == Overflow::saturate
                   ? apply_in_blocks<std::is_integral_v<T>>(in, out, job.n, false)
                   : apply_in_blocks<false>(in, out, job.n, job.overflow == Overflow::error);
      }
    });
  });
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudakit::cpu {

std::uint64_t elementwise(const ElementwiseJob& job, bool bypass_cache) {
  return CUDAKIT_DISPATCH(elementwise)(job, bypass_cache);
}

}  // namespace cudakit::cpu
#endif
