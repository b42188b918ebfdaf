#include "gpu/loop_launch.hpp"

#include <algorithm>

#include "gpu/launch.hpp"

namespace cudakit::gpu {
namespace {

/// So that a block's 32-bit counters cannot overflow.
constexpr std::uint64_t most_counted = std::uint64_t{1} << 31;

}  // namespace

LoopLaunch::LoopLaunch(const Properties& device, const Rung& rung, const void* kernel,
                       const Problem& problem, const Options& options)
    : report_(describe_launch(rung, plan_block(rung, options))) {
  const Geometry geometry =
      plan_launch(rung, problem, options, load_kernel(device, kernel, 0, report_));
  grid_ = to_dim3(geometry.grid);
  block_ = to_dim3(geometry.block);
  record_geometry(geometry, report_);
}

LoopLaunch LoopLaunch::of(const Properties& device, const DigitJob& job, const Options& options) {
  LoopLaunch launch(device, digits_rung,
                    kernels::count_digits(job.dtype, job.prefixes.size()).address,
                    {Family::reduce, job.dtype, job.n}, options);
  launch.report_.count =
      divide_up(job.n, most_counted) * divide_up(job.prefixes.size(), tuning::digit_prefixes);
  return launch;
}

LoopLaunch LoopLaunch::of(const Properties& device, const WeightedJob& job,
                          const Options& options) {
  return {device,
          weighted_rung,
          kernels::weighted_sum(job.finish.exact).address,
          {Family::elementwise, job.finish.dtype, job.n},
          options};
}

LoopLaunch LoopLaunch::of(const Properties& device, const LinesJob& job, const Options& options) {
  return {device,
          lines_rung,
          kernels::total_lines().address,
          {Family::reduce, job.dtype, job.totals.width},
          options};
}

void LoopLaunch::count_digits(const Stream& stream, const DigitJob& job) const {
  stream.fill(job.counts, 0, job.counters() * sizeof *job.counts);
  for (std::size_t row = 0; row < job.prefixes.size(); row += tuning::digit_prefixes) {
    const auto count = static_cast<unsigned>(
        std::min<std::size_t>(tuning::digit_prefixes, job.prefixes.size() - row));
    kernels::DigitFilter filter{{}, job.prefix_mask(), count, job.shift, job.bits};
    for (unsigned k = 0; k < tuning::digit_prefixes; ++k)
      filter.prefixes[k] = job.prefixes[row + std::min(k, count - 1)];
    for (std::uint64_t first = 0; first < job.n; first += most_counted) {
      stream.launch(kernels::count_digits(job.dtype, job.prefixes.size()), grid_, block_, 0,
                    job.operand.from(first, job.dtype).data, std::min(most_counted, job.n - first),
                    filter, reinterpret_cast<unsigned long long*>(job.counts + (row << job.bits)));
    }
  }
}

void LoopLaunch::weigh(const Stream& stream, const WeightedJob& job, const Term* terms,
                       unsigned long long* first_overflow) const {
  stream.launch(kernels::weighted_sum(job.finish.exact), grid_, block_, 0, terms, job.terms.size(),
                job.finish, job.out, job.n, first_overflow);
}

void LoopLaunch::total_lines(const Stream& stream, const LinesJob& job) const {
  stream.launch(kernels::total_lines(), grid_, block_, 0, job, LineWork(job.keeps));
}

}  // namespace cudakit::gpu
