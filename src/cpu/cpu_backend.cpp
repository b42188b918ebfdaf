#include "cpu/cpu_backend.hpp"

#include <atomic>
#include <mutex>

#include "base/threads/stage.hpp"
#include "cpu/counting.hpp"
#include "cpu/simd.hpp"

namespace cudakit::cpu {
namespace {

/// Elements in a thread's share: enough to repay waking it.
constexpr std::size_t grain = 1 << 19;
constexpr std::uint64_t larger_than_cache = 32 << 20;

}  // namespace

std::uint64_t CpuBackend::run(const ElementwiseJob& job, Report& report) {
  const Stage stage("kernel", report.timing_ms.kernel);
  std::uint64_t first_overflow = no_overflow;
  std::mutex mutex;
  pool_.for_ranges(job.n, grain, [&](std::size_t first, std::size_t count) {
    const std::uint64_t at =
        elementwise(job.part(first, count), job.bytes_moved() > larger_than_cache);
    if (at == no_overflow) return;
    const std::scoped_lock lock(mutex);
    first_overflow = std::min(first_overflow, first + at);
  });
  report.kernel_bytes += job.bytes_moved();
  return first_overflow;
}

Totals CpuBackend::run(const ReduceJob& job, Report& report) {
  const Stage stage("kernel", report.timing_ms.kernel);
  Totals totals;
  std::mutex mutex;
  pool_.for_ranges(job.n, grain, [&](std::size_t first, std::size_t count) {
    const Totals part = reduce(job.part(first, count));
    const std::scoped_lock lock(mutex);
    totals.merge(part, first);
  });
  report.kernel_bytes += job.bytes_moved();
  return totals;
}

std::uint64_t CpuBackend::run(const ToneJob& job, Report& report) {
  const Stage stage("kernel", report.timing_ms.kernel);
  const std::size_t pixel_bytes = std::size_t{job.shape.channels} * job.table->sample_bytes();
  std::atomic<std::uint64_t> clipped = 0;
  pool_.for_ranges(job.pixels(), grain, [&](std::size_t first, std::size_t count) {
    clipped += brighten(static_cast<const std::uint8_t*>(job.in) + first * pixel_bytes,
                        static_cast<std::uint8_t*>(job.out) + first * pixel_bytes, count,
                        job.shape.channels, *job.table);
  });
  report.kernel_bytes += job.bytes_moved();
  return clipped;
}

Histogram CpuBackend::run(const HistogramJob& job, Report& report) {
  const Stage stage("kernel", report.timing_ms.kernel);
  const std::size_t pixel_bytes = std::size_t{job.shape.channels} * job.sample_bytes();
  Histogram whole(job.depth, job.shape.channels);
  std::mutex mutex;
  // A share must also repay clearing and adding its counts.
  pool_.for_ranges(job.pixels(), 4 * grain, [&](std::size_t first, std::size_t count) {
    Counter counter(job.depth, job.shape.channels, count);
    counter.add(static_cast<const std::uint8_t*>(job.in) + first * pixel_bytes, count);
    Histogram part = counter.finish();
    const std::scoped_lock lock(mutex);
    whole.merge(std::move(part));
  });
  report.kernel_bytes += job.bytes_moved();
  return whole;
}

}  // namespace cudakit::cpu
