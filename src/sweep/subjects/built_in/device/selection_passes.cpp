#include "sweep/subjects/built_in/device/selection_passes.hpp"

#include "array/statistics/survey.hpp"

namespace cudakit::sweep {

SelectionPasses::SelectionPasses(const gpu::Properties& device, const gpu::Stream& stream,
                                 const ReduceJob& values, std::span<const Statistic> statistics,
                                 const Options& options)
    : stream_(stream),
      values_(values),
      percents_(percents_in({{statistics.begin(), statistics.end()}})),
      selection_(values.dtype, percents_, RadixSelection::Limits::choose(true, values.n, 1),
                 values.n, 1) {
  while (counts_agree_ && !selection_.is_done()) {
    const DigitJob job = selection_.job_for(values, 0);
    const std::size_t bytes = job.counters() * sizeof *job.counts;
    passes_.push_back({gpu::LoopLaunch::of(device, job, options),
                       job,
                       {job.prefixes.begin(), job.prefixes.end()},
                       gpu::DeviceBuffer(bytes)});
    enqueue(passes_.back());
    stream.copy(job.counts, passes_.back().counts.data(), bytes);
    stream.wait();
    counts_agree_ = selection_.end_pass();
  }
}

void SelectionPasses::enqueue(const Pass& pass) const {
  DigitJob job = pass.job;
  job.prefixes = pass.prefixes;
  job.counts = pass.counts.as<std::uint64_t>();
  pass.launch.count_digits(stream_, job);
}

void SelectionPasses::enqueue() const {
  for (const Pass& pass : passes_) enqueue(pass);
}

std::string SelectionPasses::find_fault(ThreadPool& pool) const {
  if (!counts_agree_) return "one pass counted other values than the pass before it";
  ReferenceRanks ranks(values_.dtype, selection_.found());
  ranks.take({values_.dtype, values_.n, {nullptr, values_.operand.generator}}, pool);
  for (const double percent : percents_) {
    std::string fault = ranks.find_mismatch(Percentile{percent}, selection_.quantile(percent));
    if (!fault.empty()) return fault;
  }
  return "";
}

}  // namespace cudakit::sweep
