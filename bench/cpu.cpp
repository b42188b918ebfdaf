// The CPU back end beside memcpy and a plain SIMD sum, on the same threads.
#include <array>
#include <atomic>
#include <cstring>
#include <numeric>

#include "base/threads/machine.hpp"
#include "base/threads/stopwatch.hpp"
#include "contest.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/dispatch.hpp"
#include "data.hpp"

#if defined(__x86_64__) && !defined(__clang__)
#define WIDEST_SIMD __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDEST_SIMD
#endif

namespace cudakit::bench {
namespace {

constexpr std::size_t bytes = std::size_t{1} << 30;

/// Independent sums, which the compiler keeps in several vector registers.
template <class T>
WIDEST_SIMD T plain_sum(const T* values, std::size_t n) {
  std::array<T, 256 / sizeof(T)> sums{};
  for (std::size_t i = 0; i + sums.size() <= n; i += sums.size()) {
    for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += values[i + k];
  }
  return std::accumulate(sums.begin(), sums.end(), T{});
}

template <class Job>
Entrant ours(ThreadPool& pool, const Job& job) {
  return {"cudakit", static_cast<double>(job.bytes_moved()), [&pool, job] {
            Report report;
            cpu::CpuBackend(pool).run(job, report);
            return report.timing_ms.kernel;
          }};
}

/// One range for each thread, so that memcpy is free to use its method for large blocks.
Entrant peer(const char* name, double moved, ThreadPool& pool, std::size_t n,
             const std::function<void(std::size_t, std::size_t)>& work) {
  return {name, moved, [&pool, n, work] {
            const Stopwatch watch;
            pool.for_ranges(n, divide_up(n, pool.threads()), work);
            return watch.milliseconds();
          }};
}

void elementwise(ThreadPool& pool) {
  constexpr std::size_t n = bytes / sizeof(float);
  const Buffer a = random_values<float>(n, Spread::uniform, 1, pool);
  const Buffer b = random_values<float>(n, Spread::uniform, 2, pool);
  const Buffer out(bytes);
  const Entrant copy =
      peer("memcpy", 2.0 * bytes, pool, bytes, [&](std::size_t first, std::size_t count) {
        std::memcpy(out.data() + first, a.data() + first, count);
      });
  ElementwiseJob job{ElementOp::add,       DType::f32, n, {Operand{a.data()}, Operand{b.data()}},
                     AnyElement::of(2.5F), out.data()};
  contest("add f32", {ours(pool, job), copy});
  job.op = ElementOp::scale;
  contest("scale f32", {ours(pool, job), copy});
}

template <class T>
void sums(ThreadPool& pool) {
  constexpr std::size_t n = bytes / sizeof(T);
  for (const Spread spread : {Spread::uniform, Spread::normal, Spread::wide}) {
    const Buffer values = random_values<T>(n, spread, 3, pool);
    std::atomic<T> total = 0;
    contest(fmt::format("sum {} {}", name_of(dtype_of<T>), name_of(spread)),
            {ours(pool, ReduceJob{dtype_of<T>, n, {values.data()}}),
             peer("plain SIMD sum", bytes, pool, n, [&](std::size_t first, std::size_t count) {
               total += plain_sum(values.as<T>() + first, count);
             })});
  }
}

}  // namespace
}  // namespace cudakit::bench

int main() {
  using namespace cudakit;
  ThreadPool pool(usable_cores());
  fmt::print("{}, {} threads, {}; 1 GiB an array\n", cpu_name(), pool.threads(),
             cpu::name_of(cpu::simd_level()));
  bench::elementwise(pool);
  bench::sums<float>(pool);
  bench::sums<double>(pool);
}
