#include "gpu/launch.hpp"

#include <algorithm>

namespace cudakit::gpu {
namespace {

dim3 to_dim3(const Extent& extent) {
  return {static_cast<unsigned>(extent[0]), static_cast<unsigned>(extent[1])};
}

}  // namespace

std::uint64_t load_kernel(const Properties& device, const void* kernel,
                          std::size_t dynamic_shared_bytes, LaunchReport& launch) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
  const auto threads = static_cast<int>(launch.block[0] * launch.block[1]);
  int resident = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads,
                                                      dynamic_shared_bytes),
        "compute a kernel's occupancy");
  launch.shared_bytes = attributes.sharedSizeBytes + dynamic_shared_bytes;
  launch.registers = attributes.numRegs;
  const int slots = (threads + 31) / 32 * 32;  // A part of a warp takes up a whole one.
  launch.occupancy = 1.0 * resident * slots / device.threads_per_multiprocessor;
  return static_cast<std::uint64_t>(resident) * static_cast<std::uint64_t>(device.multiprocessors);
}

Launch::Launch(const Properties& device, const Problem& problem, const Options& options)
    : rung_(choose_rung(problem.family, options)),
      problem_(problem),
      kernel_(rung_.entry(problem.variant)),
      geometry_(plan_block(rung_, problem, options)) {
  report_ = describe_launch(rung_, geometry_);
  geometry_ = plan_launch(rung_, problem, options,
                          load_kernel(device, kernel_, geometry_.dynamic_shared_bytes, report_));
  report_.grid = {geometry_.grid[0], geometry_.grid[1], 1};
  report_.count = geometry_.launches;
  report_.idle_threads = geometry_.idle_threads;
  report_.advice = advise(report_);

  if (rung_.inexact_sum) {
    Problem block_sums = problem;
    block_sums.elements = geometry_.launches * geometry_.blocks();
    second_pass_ = std::make_unique<Launch>(device, block_sums, Options{});
    report_.count += second_pass_->report().count;
  }
}

template <class Work>
void Launch::for_each_part(std::uint64_t total, const Work& work) const {
  for (std::uint64_t part = 0; part < geometry_.launches; ++part) {
    const std::uint64_t first = part * geometry_.reach;
    work(first, std::min(geometry_.reach, total - first));
  }
}

template <class... Args>
void Launch::enqueue(const Stream& stream, Args... args) const {
  stream.launch(kernel_, to_dim3(geometry_.grid), to_dim3(geometry_.block),
                geometry_.dynamic_shared_bytes, args...);
}

void Launch::elementwise(const Stream& stream, const void* a, const void* b, double scalar,
                         void* out) const {
  with_type(problem_.variant.dtype, [&]<class T>(T) {
    for_each_part(problem_.elements, [&](std::size_t first, std::size_t count) {
      enqueue(stream, static_cast<const T*>(a) + first,
              b == nullptr ? nullptr : static_cast<const T*>(b) + first, static_cast<T>(scalar),
              static_cast<T*>(out) + first, count);
    });
  });
}

std::size_t Launch::scratch_bytes() const {
  return second_pass_ ? second_pass_->problem_.elements * problem_.element_bytes : 0;
}

void Launch::reduce(const Stream& stream, const void* in, void* scratch, Totals* totals) const {
  if (!second_pass_) {
    stream.fill(totals, 0, sizeof(Totals));
    if (geometry_.launches > 0) enqueue(stream, in, std::size_t{problem_.elements}, totals);
    return;
  }
  auto* block_sums = static_cast<std::uint8_t*>(scratch);
  for_each_part(problem_.elements, [&](std::size_t first, std::size_t count) {
    enqueue(stream, static_cast<const std::uint8_t*>(in) + first * problem_.element_bytes, count,
            block_sums);
    block_sums += geometry_.blocks() * problem_.element_bytes;
  });
  second_pass_->reduce(stream, scratch, nullptr, totals);
}

void Launch::brighten(const Stream& stream, const void* in, void* out,
                      kernels::DeviceTone tone) const {
  const ImageShape whole = problem_.shape;
  if (rung_.loops()) {
    if (geometry_.launches > 0) enqueue(stream, in, out, whole, tone);
    return;
  }
  const std::size_t row_bytes = problem_.element_bytes * whole.width * whole.channels;
  for_each_part(whole.height, [&](std::size_t first_row, std::size_t rows) {
    enqueue(stream, static_cast<const std::uint8_t*>(in) + first_row * row_bytes,
            static_cast<std::uint8_t*>(out) + first_row * row_bytes,
            ImageShape{whole.width, static_cast<std::uint32_t>(rows), whole.channels}, tone);
  });
}

}  // namespace cudakit::gpu
