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
void apply(const T* a, const T* b, T scalar, T* out, std::size_t n, bool bypass_cache) {
  const hn::ScalableTag<T> tag;
  const std::size_t lanes = hn::Lanes(tag);
  std::size_t i = 0;
  for (; i < n && reinterpret_cast<std::uintptr_t>(out + i) % (lanes * sizeof(T)) != 0; ++i) {
    out[i] = element_at<Op>(a, b, scalar, i);
  }
  for (; i + lanes <= n; i += lanes) {
    const auto left = hn::LoadU(tag, a + i);
    const auto right = Op == ElementOp::add ? hn::LoadU(tag, b + i) : hn::Set(tag, scalar);
    const auto result = Op == ElementOp::scale ? hn::Mul(left, right) : hn::Add(left, right);
    if (bypass_cache) {
      hn::Stream(result, tag, out + i);
    } else {
      hn::Store(result, tag, out + i);
    }
  }
  for (; i < n; ++i) out[i] = element_at<Op>(a, b, scalar, i);
  if (bypass_cache) hwy::FlushStream();
}

void elementwise(const ElementwiseJob& job, std::size_t first, std::size_t count,
                 bool bypass_cache) {
  with_op(job.op, [&]<class Op>(Op) {
    with_type(job.dtype, [&]<class T>(T) {
      const T* a = static_cast<const T*>(job.operands[0].data) + first;
      const T* b =
          job.op == ElementOp::add ? static_cast<const T*>(job.operands[1].data) + first : a;
      apply<Op::value>(a, b, static_cast<T>(job.scalar), static_cast<T*>(job.out) + first, count,
                       bypass_cache);
    });
  });
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudakit::cpu {

void elementwise(const ElementwiseJob& job, std::size_t first, std::size_t count,
                 bool bypass_cache) {
  CUDAKIT_DISPATCH(elementwise)(job, first, count, bypass_cache);
}

}  // namespace cudakit::cpu
#endif
