#include "cpu/cpu_backend.hpp"

#include <atomic>
#include <mutex>

#include "base/threads/stage.hpp"
#include "cpu/counting.hpp"
#include "cpu/simd.hpp"
#include "pixel/stage_table.hpp"

namespace cudakit::cpu {
namespace {

/// Elements in a thread's share: enough to repay waking it.
constexpr std::size_t grain = 1 << 19;
constexpr std::uint64_t larger_than_cache = 32 << 20;

/// Returns the lowest index that `work(first, count)` returns.
template <class Work>
std::uint64_t first_overflow_in(ThreadPool& pool, std::uint64_t n, const Work& work) {
  std::uint64_t first_overflow = no_overflow;
  std::mutex mutex;
  pool.for_ranges(n, grain, [&](std::size_t first, std::size_t count) {
    const std::uint64_t at = work(first, count);
    const std::scoped_lock lock(mutex);
    first_overflow = std::min(first_overflow, at);
  });
  return first_overflow;
}

}  // namespace

std::uint64_t CpuBackend::run(const ElementwiseJob& job, Report& report) {
  const Stage stage("kernel", report.timing_ms.kernel);
  report.kernel_bytes += job.bytes_moved();
  return first_overflow_in(pool_, job.n, [&](std::size_t first, std::size_t count) {
    const std::uint64_t at =
        elementwise(job.part(first, count), job.bytes_moved() > larger_than_cache);
    return at == no_overflow ? at : first + at;
  });
}

std::uint64_t CpuBackend::run(const WeightedJob& job, Report& report) {
  const Stage stage("kernel", report.timing_ms.kernel);
  report.kernel_bytes += job.bytes_moved();
  return first_overflow_in(pool_, job.n, [&](std::size_t first, std::size_t count) {
    return weighted_sum(job, first, count);
  });
}

void CpuBackend::run(const DigitJob& job, Report& report) {
  const Stage stage("kernel", report.timing_ms.kernel);
  report.kernel_bytes += job.bytes_moved();
  if (job.n <= grain || pool_.threads() == 1) return count_digits(job);
  std::mutex mutex;
  // Each share has counters of its own, so there are few of them.
  const std::size_t share = std::max<std::size_t>(grain, divide_up(job.n, 2 * pool_.threads()));
  pool_.for_ranges(job.n, share, [&](std::size_t first, std::size_t count) {
    std::vector<std::uint64_t> found(job.keys != nullptr ? 0 : job.counters());
    DigitJob part = job.part(first, count);
    part.counts = found.data();
    if (job.keys != nullptr) part.keys = &found;
    count_digits(part);
    const std::scoped_lock lock(mutex);
    if (job.keys != nullptr) {
      job.keys->insert(job.keys->end(), found.begin(), found.end());
    } else {
      for (std::size_t k = 0; k < found.size(); ++k) job.counts[k] += found[k];
    }
  });
}

void CpuBackend::run(const LinesJob& job, Report& report) {
  const Stage stage("kernel", report.timing_ms.kernel);
  report.kernel_bytes += job.bytes_moved();
  total_lines(job);
}

Totals CpuBackend::run(const ReduceJob& job, Report& report) {
  const Stage stage("kernel", report.timing_ms.kernel);
  report.kernel_bytes += job.bytes_moved();
  if (job.n <= grain) return reduce(job);
  Totals totals;
  std::mutex mutex;
  pool_.for_ranges(job.n, grain, [&](std::size_t first, std::size_t count) {
    const Totals part = reduce(job.part(first, count));
    const std::scoped_lock lock(mutex);
    totals.merge(part, first);
  });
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

std::optional<Effect> CpuBackend::run(const StageJob& job, Report& report) {
  const Stage stage("kernel", report.timing_ms.kernel);
  const unsigned tiles = pixel::stage_table[job.stage].on_cpu.count(job.task.out.shape);
  constexpr std::size_t share_bytes = 1 << 19;
  Effect whole;
  std::mutex mutex;
  pool_.for_ranges(tiles, divide_up(tiles, job.in_bytes() / share_bytes + 1),
                   [&](std::size_t first, std::size_t count) {
                     kernels::ToneEffect effect{};
                     pixel::Task task = job.task;
                     task.effect = &effect;
                     run_tiles(job.stage, task, static_cast<unsigned>(first),
                               static_cast<unsigned>(count));
                     const std::scoped_lock lock(mutex);
                     whole.add({effect.clipped, effect.changed != 0});
                   });
  report.kernel_bytes += job.in_bytes() + job.out_bytes();
  return whole;
}

}  // namespace cudakit::cpu
