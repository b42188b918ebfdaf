// The kernels as the host sees them. A function here picks one, for a type that is known only at
// run time, and the Kernel that it returns takes that kernel's arguments and no others.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <string_view>

#include "gpu/tuning.hpp"
#include "ops/jobs.hpp"
#include "pixel/wave.hpp"

namespace cudakit::kernels {

/// What goes between <<< and >>>.
struct Configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  cudaStream_t stream;
};

template <class... Parameters>
const void* entry(void (*kernel)(Parameters...)) {
  return reinterpret_cast<const void*>(kernel);
}

template <class... Parameters>
struct Kernel {
  const void* address = nullptr;  ///< Only for asking CUDA about its registers and occupancy.
  std::function<void(const Configuration&, Parameters...)> launch{};

  /// Of a kernel with these parameters, but for its own types where they have void*. For .cu files.
  template <class... Typed>
  static Kernel of(void (*kernel)(Typed...));
};

#ifdef __CUDACC__
template <class... Parameters>
template <class... Typed>
Kernel<Parameters...> Kernel<Parameters...>::of(void (*kernel)(Typed...)) {
  return {
      entry(kernel), [kernel](const Configuration& at, Parameters... arguments) {
        kernel<<<at.grid, at.block, at.shared_bytes, at.stream>>>(static_cast<Typed>(arguments)...);
      }};
}
#endif

/// What an element-wise operation needs beside its arrays.
struct ElementwiseSettings {
  AnyElement scalar{};
  bool saturate = false;
  unsigned long long* first_overflow = nullptr;  ///< If not null, lowered to each that is found.
  std::uint64_t first_index = 0;                 ///< Of this launch's element 0.
};

/// As in a DigitJob, for as many prefixes as one launch takes.
struct DigitFilter {
  std::uint64_t prefixes[tuning::digit_prefixes];
  std::uint64_t prefix_mask;
  unsigned count;
  unsigned shift;
  unsigned bits;
};

/// The table on the device, and where to count the samples that clip.
struct DeviceTone {
  const void* table = nullptr;
  KeptRange kept{};
  unsigned long long* clipped = nullptr;
};

using Input = const void*;
using Output = void*;
using Count = std::size_t;

using ElementwiseKernel = Kernel<Input, Input, ElementwiseSettings, Output, Count>;
using BlockSumKernel = Kernel<Input, Count, Output>;
using BrightenKernel = Kernel<Input, Output, ImageShape, DeviceTone>;
using HistogramKernel = Kernel<Input, ImageShape, unsigned long long*>;
using TileKernel = Kernel<pixel::TileWave>;
using ExactKernel = Kernel<Input, Count, Totals*, Places*>;
using MergeKernel = Kernel<Input, Count, unsigned, const Places*, Count, Totals*>;
using DigitKernel = Kernel<Input, Count, DigitFilter, unsigned long long*>;
using WeightedKernel = Kernel<const Term*, Count, Finish, Output, Count, unsigned long long*>;
using LinesKernel = Kernel<LinesJob, LineWork>;
using GenerateKernel = Kernel<Output, Count, Generator>;

// ladder/, by the names in gpu/ladder.cpp. A name that is not there gives an empty Kernel.
ElementwiseKernel elementwise_rung(std::string_view name, ElementOp op, DType dtype);
BlockSumKernel sum_rung(std::string_view name, DType dtype);
BrightenKernel brighten_rung(std::string_view name, DType samples);
HistogramKernel histogram_rung(std::string_view name, DType samples);

// pixel/, by a stage's place in the list.
TileKernel tile_kernel(unsigned stage);

// array/
ElementwiseKernel vector_elementwise(ElementOp op, DType dtype);
BrightenKernel vector_brighten(DType samples);
HistogramKernel histogram_in_copies(DType samples);
ExactKernel exact_reduction(AccumulatorSet keeps, DType dtype);
MergeKernel merge_places(DType dtype);
DigitKernel count_digits(DType dtype, std::size_t prefixes);
WeightedKernel weighted_sum(bool exact);
LinesKernel total_lines();
GenerateKernel generate(DType dtype);
Kernel<long long> spin_for_cycles();

}  // namespace cudakit::kernels
