#include "gpu/vector_lane.hpp"

#include "base/threads/stage.hpp"

namespace cudakit::gpu {

VectorLane::VectorLane(const Properties& device, const Options& options, const Winners& winners,
                       bool alone)
    : device_(device), options_(options), winners_(winners), alone_(alone) {}

std::uint64_t VectorLane::run(const ElementwiseJob& job, Report& report) {
  const Launch& launch = prepare(problem_of(job), report);
  const std::size_t size = job.n * size_of(job.dtype);
  timed("allocate", report.timing_ms.startup, [&] { out_.reserve(size); });
  kernels::ElementwiseSettings settings{job.scalar, job.overflow == Overflow::saturate};
  std::uint64_t first_overflow = no_overflow;
  if (!is_float(job.dtype) && job.overflow == Overflow::error) {
    settings.first_overflow = totals_.as<unsigned long long>();
    stream_.fill(settings.first_overflow, 0xff, sizeof first_overflow);
  }
  provide(std::span(job.operands).first(operand_count(job.op)), job.dtype, job.n, report);
  launch.elementwise(stream_, in_[0].data(), in_[operand_count(job.op) - 1].data(), settings,
                     out_.data());
  finish(job.out, out_.data(), job.out != nullptr ? size : 0, report);
  if (settings.first_overflow != nullptr) {
    stream_.copy(&first_overflow, settings.first_overflow, sizeof first_overflow);
    stream_.wait();
  }
  return first_overflow;
}

Totals VectorLane::run(const ReduceJob& job, Report& report) {
  const Launch& launch = prepare(problem_of(job), report);
  timed("allocate", report.timing_ms.startup, [&] { out_.reserve(launch.scratch_bytes()); });
  provide({&job.operand, 1}, job.dtype, job.n, report);
  launch.reduce(stream_, in_[0].data(), out_.data(), totals_.as<Totals>());
  Totals totals;
  finish(&totals, totals_.data(), sizeof totals, report);
  return totals;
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

void VectorLane::provide(std::span<const Operand> operands, DType dtype, std::size_t n,
                         Report& report) {
  const std::size_t size = n * size_of(dtype);
  for (std::size_t k = 0; k < operands.size(); ++k) {
    timed("allocate", report.timing_ms.startup, [&] { in_[k].reserve(size); });
  }
  uploaded_ = operands[0].data != nullptr;
  started_.record(stream_);
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (operands[k].data != nullptr) {
      stream_.copy(in_[k].data(), operands[k].data, size);
    } else {
      generate(device_, stream_, operands[k].generator, dtype, in_[k].data(), n);
    }
  }
  provided_.record(stream_);
  if (alone_) stream_.hold();
  launched_.record(stream_);
}

void VectorLane::finish(void* to, const void* from, std::size_t size, Report& report) {
  computed_.record(stream_);
  stream_.copy(to, from, size);
  downloaded_.record(stream_);
  downloaded_.wait();
  Timing& ms = report.timing_ms;
  (uploaded_ ? ms.upload : ms.read) += provided_.milliseconds_since(started_);
  ms.kernel += computed_.milliseconds_since(launched_);
  if (size > 0) ms.download += downloaded_.milliseconds_since(computed_);
}

}  // namespace cudakit::gpu
