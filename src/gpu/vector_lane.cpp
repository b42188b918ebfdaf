#include "gpu/vector_lane.hpp"

#include "base/threads/stage.hpp"
#include "core/tally.hpp"

namespace cudakit::gpu {

VectorLane::VectorLane(const Properties& device, const Options& options, const Winners& winners,
                       bool alone)
    : device_(device), options_(options), winners_(winners), alone_(alone) {}

std::uint64_t VectorLane::run(const ElementwiseJob& job, Report& report) {
  const Launch& launch = prepare(problem_of(job), report);
  const std::size_t size = job.n * size_of(job.dtype);
  void* out = job.out_on_device ? job.out : room_for_result(size, report);
  kernels::ElementwiseSettings settings{job.scalar, job.overflow == Overflow::saturate};
  if (!is_float(job.dtype) && job.overflow == Overflow::error)
    settings.first_overflow = watch_for_overflow();
  const std::array<Input, 2> inputs{{{job.operands[0], job.dtype}, {job.operands[1], job.dtype}}};
  const auto in = provide(std::span(inputs).first(operand_count(job.op)), job.n, report);
  start_clock(!job.out_on_device);
  launch.elementwise(stream_, in.front(), in.back(), settings, out);
  finish(job.out, out, job.out != nullptr && !job.out_on_device ? size : 0, report);
  return settings.first_overflow != nullptr ? first_overflow() : no_overflow;
}

std::uint64_t VectorLane::run(const WeightedJob& job, Report& report) {
  const LoopLaunch launch = prepare_loop(job, report);
  const std::size_t size = job.n * size_of(job.finish.dtype);
  WeightedJob there = job;
  if (!job.out_on_device) there.out = room_for_result(size, report);
  terms_.reserve(job.terms.size() * sizeof(Term));
  std::vector<Input> inputs;
  inputs.reserve(job.terms.size());
  for (const Term& term : job.terms)
    inputs.push_back({{term.data, {}, term.on_device}, term.dtype});
  const auto in = provide(inputs, job.n, report);
  for (std::size_t k = 0; k < in.size(); ++k) there.terms[k].data = in[k];
  stream_.copy(terms_.data(), there.terms.data(), job.terms.size() * sizeof(Term));
  unsigned long long* overflow = watch_for_overflow();
  start_clock(!job.out_on_device);
  launch.weigh(stream_, there, terms_.as<Term>(), overflow);
  finish(job.out, there.out, job.out_on_device ? 0 : size, report);
  return job.finish.may_fail() ? first_overflow() : no_overflow;
}

Totals VectorLane::run(const ReduceJob& job, Report& report) {
  const Launch& launch = prepare(problem_of(job), report);
  void* scratch = room_for_result(launch.scratch_bytes(), report);
  const void* in = provide({{{job.operand, job.dtype}}}, job.n, report)[0];
  start_clock(!job.operand.on_device);
  launch.reduce(stream_, in, scratch, totals_.as<Totals>());
  Totals totals;
  finish(&totals, totals_.data(), sizeof totals, report);
  return totals;
}

void VectorLane::run(const DigitJob& job, Report& report) {
  const LoopLaunch launch = prepare_loop(job, report);
  std::vector<std::uint64_t> counts(job.counters());
  const std::size_t size = counts.size() * sizeof counts[0];
  DigitJob there = job;
  there.counts = static_cast<std::uint64_t*>(room_for_result(size, report));
  there.operand = {provide({{{job.operand, job.dtype}}}, job.n, report)[0]};
  start_clock(!job.operand.on_device);
  launch.count_digits(stream_, there);
  finish(counts.data(), there.counts, size, report);
  for (std::size_t k = 0; k < counts.size(); ++k) job.counts[k] += counts[k];
}

void VectorLane::run(const LinesJob& job, Report& report) {
  const LoopLaunch launch = prepare_loop(job, report);
  LinesJob there = job;
  there.totals.data = static_cast<double*>(room_for_result(job.totals.bytes(), report));
  there.values = provide({{{{job.values}, job.dtype}}}, job.rows * job.totals.width, report)[0];
  stream_.copy(there.totals.data, job.totals.data, job.totals.bytes());
  start_clock(true);
  launch.total_lines(stream_, there);
  finish(job.totals.data, there.totals.data, job.totals.bytes(), report);
}

const Launch& VectorLane::prepare(const Problem& problem, Report& report) {
  select_device(device_.index);
  if (!launch_ || launch_->problem() != problem) {
    const Stage stage("load kernel", report.timing_ms.startup);
    launch_.emplace(device_, problem, options_, winners_);
  }
  launch_->add_to(report);
  return *launch_;
}

template <class Job>
LoopLaunch VectorLane::prepare_loop(const Job& job, Report& report) {
  select_device(device_.index);
  const Stage stage("load kernel", report.timing_ms.startup);
  LoopLaunch launch = LoopLaunch::of(device_, job, options_);
  if (!report.launch) report.fits_in_cache = job.bytes_moved() <= device_.l2_bytes;
  add_launch(report, launch.report());
  report.kernel_bytes += job.bytes_moved();
  return launch;
}

void* VectorLane::room_for_result(std::size_t size, Report& report) {
  timed("allocate", report.timing_ms.startup, [&] { out_.reserve(size); });
  return out_.data();
}

std::vector<const void*> VectorLane::provide(std::span<const Input> inputs, std::size_t n,
                                             Report& report) {
  const auto room_for = [n](const Input& input) -> std::size_t {
    constexpr std::size_t alignment = 256;
    return input.operand.on_device ? 0 : divide_up(n * size_of(input.dtype), alignment) * alignment;
  };
  std::size_t room = 0;
  for (const Input& input : inputs) room += room_for(input);
  timed("allocate", report.timing_ms.startup, [&] { in_.reserve(room); });
  providing_ = nullptr;
  started_.record(stream_);
  std::vector<const void*> places;
  std::uint8_t* next = in_.data();
  for (const auto& [operand, dtype] : inputs) {
    places.push_back(operand.on_device ? operand.data : next);
    if (operand.on_device) continue;
    providing_ = operand.data != nullptr ? &Timing::upload : &Timing::read;
    if (operand.data != nullptr) {
      stream_.copy(next, operand.data, n * size_of(dtype));
    } else {
      generate(device_, stream_, operand.generator, dtype, next, n);
    }
    next += room_for({operand, dtype});
  }
  provided_.record(stream_);
  return places;
}

// Whoever keeps arrays on the device cares more for the call's time than for the kernel's.
void VectorLane::start_clock(bool may_hold) {
  if (alone_ && may_hold) stream_.hold();
  launched_.record(stream_);
}

void VectorLane::finish(void* to, const void* from, std::size_t size, Report& report) {
  computed_.record(stream_);
  stream_.copy(to, from, size);
  downloaded_.record(stream_);
  downloaded_.wait();
  Timing& ms = report.timing_ms;
  if (providing_ != nullptr) ms.*providing_ += provided_.milliseconds_since(started_);
  ms.kernel += computed_.milliseconds_since(launched_);
  if (size > 0) ms.download += downloaded_.milliseconds_since(computed_);
}

unsigned long long* VectorLane::watch_for_overflow() {
  stream_.fill(totals_.data(), 0xff, sizeof no_overflow);
  return totals_.as<unsigned long long>();
}

std::uint64_t VectorLane::first_overflow() {
  std::uint64_t index = no_overflow;
  stream_.copy(&index, totals_.data(), sizeof index);
  stream_.wait();
  return index;
}

}  // namespace cudakit::gpu
