// The ladder as the host sees it. Each function returns a kernel, for cudaLaunchKernel; the rungs
// of one family all take the same arguments. Plain C++, so that a build without CUDA can read it.
#pragma once

#include "core/arithmetic.hpp"
#include "core/reduction.hpp"
#include "core/tone.hpp"

namespace cudakit::kernels {

/// Which instance of a kernel template. Each family reads the fields that concern it.
struct Variant {
  DType dtype = DType::f32;
  ElementOp op = ElementOp::add;
  Wants wants{.sum = true};
  unsigned sample_bytes = 1;

  bool operator==(const Variant&) const = default;
};

// The packs that a thread loads before it uses the first. Memory answers only after hundreds of
// cycles, so its bandwidth is reached only with enough requests in flight.
constexpr unsigned reduce_depth = 4;
constexpr unsigned brighten_depth = 6;

/// What add and scale need beside their arrays.
struct Rule {
  AnyElement scalar{};
  bool saturate = false;
  unsigned long long* first_overflow = nullptr;  ///< If not null, lowered to each that is found.
  std::uint64_t first_index = 0;                 ///< Of this launch's element 0.
};

// (const T* a, const T* b, Rule rule, T* out, size_t n)
const void* elementwise_simple(const Variant& variant);
const void* elementwise_strided(const Variant& variant);
const void* elementwise_grid_stride(const Variant& variant);
const void* elementwise_vector(const Variant& variant);

// (const T* in, size_t n, BlockSum<T>* sum_of_block)
const void* sum_interleaved(const Variant& variant);
const void* sum_sequential(const Variant& variant);
const void* sum_shuffle(const Variant& variant);
// (const T* in, size_t n, Totals* totals, Places* places_of_block)
const void* reduce_exact(const Variant& variant);
// (const T* in, size_t n, unsigned turn_elements, const Places* places_of_block, size_t blocks,
//  Totals* totals), as one block
const void* merge_places(const Variant& variant);

/// The table on the device, and where to count the samples that clip.
struct DeviceTone {
  const void* table = nullptr;
  KeptRange kept{};
  unsigned long long* clipped = nullptr;
};

// (const Sample* in, Sample* out, ImageShape shape, DeviceTone tone)
const void* brighten_pixel(const Variant& variant);
const void* brighten_uchar4(const Variant& variant);
const void* brighten_vector(const Variant& variant);

// (T* out, size_t n, Generator generator)
const void* generate(const Variant& variant);
// (long long cycles)
const void* delay();

template <class... Parameters>
const void* entry(void (*kernel)(Parameters...)) {
  return reinterpret_cast<const void*>(kernel);
}

}  // namespace cudakit::kernels
