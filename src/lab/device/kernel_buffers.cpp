#include "lab/device/kernel_buffers.hpp"

#include <algorithm>
#include <cmath>

#include "base/text/phrase.hpp"

namespace cudakit::lab {
namespace {

/// Wide enough for sums of millions of values, taken in any order.
double default_tolerance(DType dtype) {
  if (!is_float(dtype)) return 0;
  if (dtype == DType::f64) return 1e-9;
  return dtype == DType::f32 ? 1e-3 : 1e-2;
}

Generator odd_guard(DType dtype) {
  return {Fill::constant, with_type(dtype, []<class T>(T) {
            return AnyElement::of(cast<T>(std::is_integral_v<T> ? 77 : -77.5));
          })};
}

bool any_total_agrees(const std::array<double, 3>& a, const std::array<double, 3>& b,
                      double tolerance) {
  return !std::ranges::equal(a, b, [&](double x, double y) {
    return !(std::fabs(x - y) <= tolerance * std::max(std::fabs(x), 1.0));
  });
}

}  // namespace

KernelBuffers::KernelBuffers(const Bench& bench, Call call, const Size& size)
    : bench_(bench), call_(std::move(call)) {
  for (Argument& argument : call_.arguments) {
    parameters_.push_back(&argument.value.bits);
    if (argument.type.indirections == 0 || argument.elements == 0) continue;
    const DType dtype = argument.type.scalar.value_or(DType::u8);
    const std::size_t fields = argument.type.bytes / size_of(dtype);
    // A block can overhang by many rows. The multiple of 256 keeps cudaMalloc's alignment.
    const std::size_t guard =
        divide_up(std::max<std::size_t>(1 << 16, std::size_t{size.width} * 64) * fields, 256) * 256;
    const std::size_t count = argument.elements * fields;
    // Random bytes would make any other struct's floats NaN or huge, and its bools invalid.
    const bool random = argument.type.scalar && dtype != DType::boolean;
    arrays_.push_back({argument.name,
                       dtype,
                       fields,
                       count,
                       guard,
                       {random ? Fill::random : Fill::constant, {}, random_bits(0, arrays_.size())},
                       Bench::allocate((count + 2 * guard) * size_of(dtype))});
    argument.value = AnyElement::of(arrays_.back().at(guard));
  }
}

// The guard zones hold random values too: a fixed pattern would hide a copy from one to another.
void KernelBuffers::seed(std::optional<std::size_t> varied) const {
  for (std::size_t k = 0; k < arrays_.size(); ++k) {
    const Array& array = arrays_[k];
    bench_.generate(array.generator_at(k == varied ? 1 : 0), array.dtype, array.at(0),
                    array.count + 2 * array.guard);
  }
}

void KernelBuffers::seed_with_odd_guards() const {
  seed();
  for (const Array& array : arrays_) {
    for (const std::size_t start : {std::size_t{0}, array.guard + array.count})
      bench_.generate(odd_guard(array.dtype), array.dtype, array.at(start), array.guard);
  }
}

std::string KernelBuffers::find_stray_write(bool odd_guards) const {
  for (const Array& array : arrays_) {
    const auto changes_at = [&](std::size_t start) {
      return bench_.compare(
          array.at(start),
          {.generator = odd_guards ? odd_guard(array.dtype) : array.generator_at(start)},
          array.dtype, array.guard);
    };
    if (const auto after = changes_at(array.guard + array.count); after.any()) {
      return phrase(
          "it wrote past the end of {0}, at {0}[{1}]; check the bounds, or give @arg {0}=LENGTH",
          array.name, (array.count + after.first) / array.fields);
    }
    if (changes_at(0).any()) {
      return fmt::format("it wrote before the start of {}", array.name);
    }
  }
  return "";
}

std::array<double, 3> KernelBuffers::totals_of(const Array& array, std::size_t count) const {
  const Buffer values(count * size_of(array.dtype));
  bench_.download(values.span(), array.at(array.guard));
  std::array<double, 3> totals{0, HUGE_VAL, -HUGE_VAL};
  with_type(array.dtype, [&]<class T>(T) {
    for (const T each : std::span(values.as<T>(), count)) {
      const auto value = cast<double>(each);
      totals = {totals[0] + value, std::min(totals[1], value), std::max(totals[2], value)};
    }
  });
  return totals;
}

Traces KernelBuffers::trace(std::uint64_t blocks) const {
  Traces traces;
  for (const Array& array : arrays_) {
    Trace& trace = traces.emplace_back(
        bench_.compare(array.at(array.guard), {.generator = array.generator_at(array.guard)},
                       array.dtype, array.count));
    if (!trace.changed.any()) continue;
    trace.copy = Bench::allocate(array.count * size_of(array.dtype));
    bench_.stream().copy(trace.copy.data(), array.at(array.guard), trace.copy.size());
    if (trace.changed.end <= blocks && trace.changed.end > blocks / 2 && blocks < array.count)
      trace.totals_of_blocks = totals_of(array, blocks);
  }
  return traces;
}

std::string KernelBuffers::compare(const Traces& a, const Traces& b,
                                   std::optional<double> tolerance) const {
  for (std::size_t k = 0; k < arrays_.size(); ++k) {
    const Array& array = arrays_[k];
    const double allowed =
        is_float(array.dtype) ? tolerance.value_or(default_tolerance(array.dtype)) : 0;
    const auto& [totals_a, totals_b] = std::tie(a[k].totals_of_blocks, b[k].totals_of_blocks);
    if (totals_a && totals_b && any_total_agrees(*totals_a, *totals_b, allowed)) continue;
    kernels::Differences found = a[k].changed.any() ? a[k].changed : b[k].changed;
    if (a[k].changed.any() && b[k].changed.any())
      found =
          bench_.compare(a[k].copy.data(), {b[k].copy.data()}, array.dtype, array.count, allowed);
    if (found.any()) return fmt::format("{}[{}]", array.name, found.first / array.fields);
  }
  return "";
}

std::uint64_t KernelBuffers::estimate_traffic(const Traces& traces,
                                              const std::function<void()>& launch) const {
  std::uint64_t bytes = 0;
  for (std::size_t k = 0; k < arrays_.size(); ++k) {
    const Array& array = arrays_[k];
    const kernels::Differences changed = traces[k].changed;
    const std::size_t size = size_of(array.dtype);
    if (!changed.any()) {
      bytes += array.count * size;
      continue;
    }
    seed(k);
    launch();
    // A stretch in the middle, since a stencil leaves its border alone.
    const std::size_t span = changed.end - changed.first;
    const std::size_t probe = changed.first + span / 2 + span / 40'009;
    const bool is_read =
        bench_
            .compare(array.at(array.guard + probe), {traces[k].copy.data() + probe * size},
                     array.dtype, std::min<std::size_t>(16, changed.end - probe))
            .any();
    bytes += span * size * (is_read ? 2 : 1);
  }
  return bytes;
}

}  // namespace cudakit::lab
