#include "lab/device/kernel_buffers.hpp"

#include <algorithm>
#include <cmath>

#include "base/text/phrase.hpp"
#include "lab/magnitudes.hpp"

namespace cudakit::lab {
namespace {

Generator odd_values(DType dtype) {
  return {Fill::constant, with_type(dtype, []<class T>(T) {
            return AnyElement::of(cast<T>(std::is_integral_v<T> ? 77 : -77.5));
          })};
}

}  // namespace

Parameters::Parameters(std::vector<AnyElement> values) : values_(std::move(values)) {
  for (AnyElement& value : values_) pointers_.push_back(&value.bits);
}

std::string KernelBuffers::Array::name_at(std::size_t field) const {
  return fmt::format("{}[{}]", argument.name, field / argument.fields());
}

KernelBuffers::KernelBuffers(const Bench& bench, const Call& call, const Size& size,
                             std::optional<double> tolerance)
    : bench_(bench), tolerance_is_given_(tolerance.has_value()) {
  for (const Argument& argument : call.arguments) {
    if (!argument.has_buffer()) continue;
    const DType dtype = argument.dtype();
    // A block can overhang by many rows. The multiple of 256 keeps cudaMalloc's alignment.
    const std::size_t guard =
        divide_up(std::max<std::size_t>(1 << 16, std::size_t{size.width} * 64) * argument.fields(),
                  256) *
        256;
    const std::size_t count = argument.elements * argument.fields();
    const std::size_t number = arrays_.size();
    arrays_.push_back({argument, dtype, count, guard, argument.generator(number),
                       is_float(dtype) ? tolerance.value_or(Tolerance::share_for(dtype)) : 0,
                       Bench::allocate((count + 2 * guard) * size_of(dtype))});
    if (argument.input) arrays_.back().input = upload(argument.make_values(number));
    if (const auto& expected = argument.expected)
      arrays_.back().expected = upload(expected->make(dtype, expected->file->outline.size(), 0));
  }
}

gpu::DeviceBuffer KernelBuffers::upload(const Buffer& values) const {
  gpu::DeviceBuffer copy = Bench::allocate(values.size());
  bench_.stream().copy(copy.data(), values.data(), values.size());
  bench_.stream().wait();
  return copy;
}

bool KernelBuffers::suit(const Call& call) const {
  auto array = arrays_.begin();
  for (const Argument& argument : call.arguments) {
    if (!argument.has_buffer()) continue;
    if (array == arrays_.end()) return false;
    const Argument& own = array++->argument;
    if (own.name != argument.name || own.type.scalar != argument.type.scalar ||
        own.type.bytes != argument.type.bytes || own.elements != argument.elements ||
        own.input != argument.input)
      return false;
  }
  return array == arrays_.end();
}

Parameters KernelBuffers::parameters(const Call& call,
                                     const std::vector<std::size_t>& places) const {
  std::vector<AnyElement> values;
  std::size_t number = 0;
  for (const Argument& argument : call.arguments) {
    values.push_back(argument.value);
    if (!argument.has_buffer()) continue;
    values.back() = AnyElement::of(arrays_.at(places.empty() ? number : places[number]).data());
    ++number;
  }
  return Parameters(std::move(values));
}

// The guard zones hold random values too: a fixed pattern would hide a copy from one to another.
void KernelBuffers::seed(std::optional<std::size_t> varied) const {
  for (std::size_t k = 0; k < arrays_.size(); ++k) {
    const Array& array = arrays_[k];
    bench_.generate(array.generator_at(k == varied ? 1 : 0), array.dtype, array.at(0),
                    array.count + 2 * array.guard);
    if (array.input.size() > 0 && k != varied)
      bench_.stream().copy(array.data(), array.input.data(), array.input.size());
  }
}

void KernelBuffers::seed_with_odd_guards() const {
  seed();
  for (const Array& array : arrays_) {
    for (const std::size_t start : {std::size_t{0}, array.guard + array.count})
      bench_.generate(odd_values(array.dtype), array.dtype, array.at(start), array.guard);
  }
}

std::string KernelBuffers::find_stray_write(bool odd_guards) const {
  for (const Array& array : arrays_) {
    const auto changes_at = [&](std::size_t start) {
      return bench_.compare(
          array.at(start),
          {.generator = odd_guards ? odd_values(array.dtype) : array.generator_at(start)},
          array.dtype, array.guard);
    };
    if (const auto after = changes_at(array.guard + array.count); after.any()) {
      return phrase(
          "it wrote past the end of {0}, at {1}; check the bounds, or give @arg {0}=LENGTH",
          array.argument.name, array.name_at(array.count + after.first));
    }
    if (changes_at(0).any()) {
      return fmt::format("it wrote before the start of {}", array.argument.name);
    }
  }
  return "";
}

Traces KernelBuffers::trace(std::uint64_t blocks) const {
  Traces traces;
  for (const Array& array : arrays_) {
    Trace& trace = traces.emplace_back(
        bench_.compare(array.data(), {array.input.data(), array.generator_at(array.guard)},
                       array.dtype, array.count));
    if (!trace.changed.any()) continue;
    trace.copy = Bench::allocate(array.count * size_of(array.dtype));
    bench_.stream().copy(trace.copy.data(), array.data(), trace.copy.size());
    trace.magnitude = magnitude_of(array, array.data(), trace.changed.first, trace.changed.end);
    if (has_a_value_a_block(trace.changed.end, blocks) && blocks <= array.count) {
      const Buffer values(blocks * size_of(array.dtype));
      bench_.download(values.span(), array.data());
      trace.totals.emplace(values.span(), array.dtype);
    }
  }
  return traces;
}

double KernelBuffers::magnitude_of(const Array& array, const std::uint8_t* values,
                                   std::size_t first, std::size_t end) const {
  if (!is_float(array.dtype)) return 0;
  constexpr std::size_t stretches = 16;
  constexpr std::size_t each = 1024;
  const std::size_t size = size_of(array.dtype);
  const Buffer sample(each * size);
  Magnitudes magnitudes;
  for (std::size_t at = first; at < end; at += std::max(each, (end - first) / stretches)) {
    const std::size_t count = std::min(each, end - at);
    bench_.download(sample.span().first(count * size), values + at * size);
    const Generator seeded = array.generator_at(array.guard + at);
    with_type(array.dtype, [&]<class T>(T) {
      for (std::size_t i = 0; i < count; ++i) {
        if (const T value = sample.as<T>()[i]; !Tolerance{}.allows(value, seeded.at<T>(i)))
          magnitudes.add(cast<double>(value));
      }
    });
  }
  return magnitudes.usual();
}

kernels::Differences KernelBuffers::differences(std::size_t k, const Trace& a,
                                                const Trace& b) const {
  const Array& array = arrays_[k];
  if (!a.changed.any() && !b.changed.any()) return {};
  const Trace& first = a.changed.any() ? a : b;
  const Trace& second = a.changed.any() ? b : a;
  const void* other = second.changed.any() ? second.copy.data() : array.input.data();
  return bench_.compare(first.copy.data(), {other, array.generator_at(array.guard)}, array.dtype,
                        array.count, {array.tolerance, first.magnitude});
}

std::string KernelBuffers::compare(const Traces& a, const Traces& b, bool may_pick) const {
  for (std::size_t k = 0; k < arrays_.size(); ++k) {
    const auto& [totals_a, totals_b] = std::tie(a[k].totals, b[k].totals);
    if (totals_a && totals_b && totals_a->agree_with(*totals_b, arrays_[k].tolerance, may_pick))
      continue;
    if (const auto found = differences(k, a[k], b[k]); found.any())
      return arrays_[k].name_at(found.first);
  }
  return "";
}

std::string KernelBuffers::compare_runs(const Traces& a, const Traces& b) const {
  for (std::size_t k = 0; k < arrays_.size(); ++k) {
    if (const auto found = differences(k, a[k], b[k]); found.any())
      return arrays_[k].name_at(found.first);
  }
  return "";
}

std::string KernelBuffers::compare_with_expected() const {
  for (const Array& array : arrays_) {
    if (!array.argument.expected) continue;
    const std::size_t count = array.expected.size() / size_of(array.dtype);
    const auto found =
        bench_.compare(array.expected.data(), {array.data()}, array.dtype, count,
                       {array.tolerance, magnitude_of(array, array.expected.data(), 0, count)});
    if (found.any()) {
      return fmt::format("{} differs from {}", array.name_at(found.first),
                         array.argument.expected->file->path);
    }
  }
  return "";
}

void KernelBuffers::allow_for_noise(const Traces& a, const Traces& b) {
  for (std::size_t k = 0; k < arrays_.size() && !tolerance_is_given_; ++k) {
    Array& array = arrays_[k];
    if (!is_float(array.dtype) || !a[k].changed.any() || !b[k].changed.any()) continue;
    const double seen = bench_
                            .compare(a[k].copy.data(), {b[k].copy.data()}, array.dtype, array.count,
                                     {0, a[k].magnitude})
                            .worst;
    if (seen <= most_rounding_noise) array.tolerance = widened_by_noise(array.tolerance, seen);
  }
}

// What is written does not depend on what was there. So if the buffer starts out otherwise, just
// the unwritten elements end otherwise. Where more do, the kernel works in place.
std::string KernelBuffers::find_unwritten(const Traces& traces,
                                          const std::function<void()>& launch) const {
  for (std::size_t k = 0; k < arrays_.size(); ++k) {
    const Array& array = arrays_[k];
    const kernels::Differences changed = traces[k].changed;
    // A buffer's length is a guess, and much too long for a few totals.
    const bool is_short = changed.end <= array.count / 8;
    const std::size_t count = is_short ? changed.end : array.count;
    if (!changed.any() || changed.count == count || traces[k].totals || array.argument.input)
      continue;
    seed();
    bench_.generate(odd_values(array.dtype), array.dtype, array.data(), array.count);
    launch();
    const auto unlike = bench_.compare(traces[k].copy.data(), {array.data()}, array.dtype, count,
                                       {array.tolerance, traces[k].magnitude});
    const auto touched =
        bench_.compare(array.data(), {.generator = odd_values(array.dtype)}, array.dtype, count);
    if (unlike.any() && unlike.count <= count - std::max(touched.count, changed.count)) {
      return phrase(
          "it leaves part of {0} unwritten, first {1}; if {0} is shorter, give @arg {0}=LENGTH",
          array.argument.name, array.name_at(unlike.first));
    }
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
