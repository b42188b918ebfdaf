#include "cpu/cpu_backend.hpp"

#include <atomic>
#include <mutex>

#include "base/stage.hpp"
#include "cpu/simd.hpp"

namespace cudakit::cpu {
namespace {

/// Elements in a thread's share: enough to repay waking it.
constexpr std::size_t grain = 1 << 19;
constexpr std::uint64_t larger_than_cache = 32 << 20;

}  // namespace

Buffer CpuBackend::materialise(Operand& operand, DType dtype, std::uint64_t n, Report& report) {
  if (operand.data != nullptr) return {};
  const Stage stage("generate", report.timing_ms.read);
  Buffer values(n * size_of(dtype));
  with_type(dtype, [&]<class T>(T) {
    pool_.for_ranges(n, grain, [&](std::size_t first, std::size_t count) {
      const Generator generator = operand.generator;
      T* out = values.as<T>();
      for (std::size_t i = first; i < first + count; ++i) out[i] = generator.at<T>(i);
    });
  });
  operand.data = values.data();
  return values;
}

void CpuBackend::run(const ElementwiseJob& job, Report& report) {
  ElementwiseJob in_memory = job;
  std::array<Buffer, 2> generated;
  for (unsigned k = 0; k < operand_count(job.op); ++k) {
    generated[k] = materialise(in_memory.operands[k], job.dtype, job.n, report);
  }
  const Stage stage("kernel", report.timing_ms.kernel);
  pool_.for_ranges(job.n, grain, [&](std::size_t first, std::size_t count) {
    elementwise(in_memory, first, count, job.bytes_moved() > larger_than_cache);
  });
  report.kernel_bytes += job.bytes_moved();
}

Totals CpuBackend::run(const ReduceJob& job, Report& report) {
  ReduceJob in_memory = job;
  const Buffer generated = materialise(in_memory.operand, job.dtype, job.n, report);
  const Stage stage("kernel", report.timing_ms.kernel);
  Totals totals;
  std::mutex mutex;
  pool_.for_ranges(job.n, grain, [&](std::size_t first, std::size_t count) {
    const Totals part = reduce(in_memory, first, count);
    const std::scoped_lock lock(mutex);
    totals.merge(part);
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

}  // namespace cudakit::cpu
