// Many short lines at once. The compiler makes SIMD of each loop over them.
#include <algorithm>

#include "cpu/dispatch.hpp"
#include "cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/lines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {

/// The lines whose totals stay in the L1 cache together.
constexpr std::size_t strip = 128;

/// On the stack, with a constant width, the fields are known not to overlap.
HWY_FLATTEN void total_strip(const LinesJob& job, std::size_t first, std::size_t count) {
  HWY_ALIGN double fields[LineTotals::fields * strip];
  HWY_ALIGN double values[strip];
  const LineTotals totals{fields, strip};
  const LineWork work(job.keeps);
  const int used = work.fields();
  const bool skip_nan = job.skip_nan;
  for (int field = 0; field < used; ++field)
    std::copy_n(&job.totals.at(field, first), count, &totals.at(field, 0));
  for (std::size_t row = 0; row < job.rows; ++row) {
    with_type(job.dtype, [&]<class T>(T) {
      const T* elements = static_cast<const T*>(job.values) + row * job.totals.width + first;
      for (std::size_t k = 0; k < count; ++k) values[k] = totals.value_for(k, elements[k]);
    });
    const auto place = static_cast<double>(job.first_row + row + 1);
    if (work.compares) {
      for (std::size_t k = 0; k < count; ++k) totals.compare(k, values[k], place);
    }
    std::uint64_t any_not_finite = 0;
    for (std::size_t k = 0; k < count; ++k)
      any_not_finite |= reinterpret_bits<std::uint64_t>(values[k] * 0) << 1;
    if (any_not_finite != 0) {
      for (std::size_t k = 0; k < count; ++k) values[k] = totals.count(k, values[k], skip_nan);
    }
    if (work.sums) {
      for (std::size_t k = 0; k < count; ++k) totals.add_to_sum(k, values[k]);
    }
    if (work.squares) {
      for (std::size_t k = 0; k < count; ++k) totals.add_square(k, values[k]);
    }
  }
  for (int field = 0; field < used; ++field)
    std::copy_n(&totals.at(field, 0), count, &job.totals.at(field, first));
}

void total_lines(const LinesJob& job) {
  for (std::size_t first = 0; first < job.totals.width; first += strip)
    total_strip(job, first, std::min(strip, job.totals.width - first));
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudakit::cpu {

void total_lines(const LinesJob& job) {
  CUDAKIT_DISPATCH(total_lines)(job);
}

}  // namespace cudakit::cpu
#endif
