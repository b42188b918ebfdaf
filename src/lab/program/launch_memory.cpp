#include "lab/program/launch_memory.hpp"

#include <algorithm>
#include <cstring>

#include "base/text/phrase.hpp"
#include "core/element.hpp"
#include "core/extremes.hpp"
#include "lab/magnitudes.hpp"
#include "lab/source/nvcc.hpp"

namespace cudakit::lab {
namespace {

/// Small integers, pointers and random bits all have wild exponents.
template <class Real>
bool look_like(const Buffer& values) {
  const std::span numbers(values.as<Real>(), values.size() / sizeof(Real));
  const auto wild = std::ranges::count_if(numbers, [](double number) {
    return number != 0 && !(std::fabs(number) > 1e-20 && std::fabs(number) < 1e20);
  });
  return 100 * wild < std::ssize(numbers) - std::ranges::count(numbers, Real{0});
}

}  // namespace

LaunchMemory::LaunchMemory(HeldLaunch& launch, const Signature& kernel) : launch_(launch) {
  const std::vector<agent::Region> regions = launch.survey();
  std::size_t allocations = 0;
  for (const agent::Region& region : regions) {
    const std::string name(region.name, strnlen(region.name, sizeof region.name));
    arrays_.push_back({name.empty() ? fmt::format("allocation {}", ++allocations) : demangled(name),
                       region.bytes});
  }
  std::vector<bool> is_mixed(regions.size());
  for (std::size_t k = 0; k < kernel.parameters.size(); ++k) {
    const Parameter& parameter = kernel.parameters[k];
    if (!parameter.is_pointer) continue;
    const std::uint64_t address = launch.argument(k, sizeof address);
    const auto region = std::ranges::find_if(
        regions, [&](const agent::Region& each) { return address - each.address < each.bytes; });
    if (region == regions.end()) continue;
    const auto place = static_cast<std::size_t>(region - regions.begin());
    Array& array = arrays_[place];
    if (address == region->address && !parameter.name.empty() && !array.may_be_output)
      array.name = parameter.name;
    array.is_passed = true;
    if (parameter.is_const) continue;
    // A program may carve buffers of several types out of one allocation.
    if (array.may_be_output && array.dtype != parameter.numbers) is_mixed[place] = true;
    array.dtype = is_mixed[place] ? std::nullopt : parameter.numbers;
    array.may_be_output = true;
  }
  now_ = start_ = launch.run({}, 0);
}

void LaunchMemory::run(const Geometry& geometry, unsigned in_shared) {
  now_ = launch_.run(geometry, in_shared);
}

void LaunchMemory::blank(std::size_t array, std::optional<std::uint8_t> byte) {
  arrays_[array].blank = byte;
  launch_.blank(array, byte);
  now_ = start_ = launch_.run({}, 0);
}

Buffer LaunchMemory::read(std::size_t array, When when, std::uint64_t offset,
                          std::uint64_t bytes) const {
  Buffer values(bytes);
  if (const auto blank = arrays_[array].blank; blank && when == When::start) {
    std::ranges::fill(values.span(), *blank);
  } else {
    launch_.read(array, when != When::now, offset, values.span());
  }
  return values;
}

DType LaunchMemory::type_of(std::size_t array) const {
  const std::uint64_t bytes = arrays_[array].bytes;
  if (const std::optional<DType> dtype = arrays_[array].dtype)
    return bytes % size_of(*dtype) == 0 ? *dtype : DType::u8;
  const std::uint64_t first = changes_in(array, DType::u8).first / 8 * 8;
  const Buffer sample =
      read(array, When::now, first, std::min<std::uint64_t>(bytes - first, 1 << 16));
  if (bytes % sizeof(float) == 0 && look_like<float>(sample)) return DType::f32;
  return bytes % sizeof(double) == 0 && look_like<double>(sample) ? DType::f64 : DType::u8;
}

Changed LaunchMemory::changes_in(std::size_t array, DType dtype) const {
  const std::size_t size = size_of(dtype);
  Changed changed;
  Magnitudes magnitudes;
  for (std::uint64_t offset = 0; has_changed(array) && offset < arrays_[array].bytes;
       offset += chunk_bytes) {
    const std::uint64_t bytes = std::min(chunk_bytes, arrays_[array].bytes - offset);
    const Buffer before = read(array, When::start, offset, bytes);
    const Buffer after = read(array, When::now, offset, bytes);
    with_type(dtype, [&]<class T>(T) {
      for (std::uint64_t i = 0; i < bytes / size; ++i) {
        if (before.as<BitsOf<T>>()[i] == after.as<BitsOf<T>>()[i]) continue;
        if (changed.end == 0) changed.first = offset / size + i;
        changed.end = offset / size + i + 1;
        const auto value = cast<double>(after.as<T>()[i]);
        const double step = std::fabs(value - cast<double>(before.as<T>()[i]));
        changed.largest_step = is_finite(step) ? std::max(changed.largest_step, step) : HUGE_VAL;
        magnitudes.add(value);
        ++changed.count;
      }
    });
  }
  changed.magnitude = magnitudes.usual();
  return changed;
}

}  // namespace cudakit::lab
