#include "array/io/chunk_stream.hpp"

#include <algorithm>
#include <bit>

#include "array/promotion.hpp"
#include "base/errors.hpp"
#include "base/threads/machine.hpp"
#include "base/threads/pipeline.hpp"
#include "base/threads/stage.hpp"
#include "core/tally.hpp"
#include "cpu/cpu_backend.hpp"

namespace cudakit {
namespace {

/// Three of these stay in a core's L2 cache between the read, the kernel and the write.
constexpr std::uint64_t cpu_chunk_bytes = 512 << 10;
/// Long enough that a copy's start-up is small beside it, and short enough to be quick to pin.
constexpr std::uint64_t gpu_chunk_bytes = 2 << 20;
/// Below this, the system calls cost more than the copying.
constexpr std::uint64_t least_chunk_bytes = 32 << 10;
/// Only hundreds of operands reach it.
constexpr std::uint64_t most_buffer_bytes = 512 << 20;
/// More would add memory and no speed: these already take all that the page cache or the bus gives.
constexpr unsigned most_cpu_lanes = 32;
constexpr unsigned most_default_streams = 8;

class ChunkStream {
 public:
  ChunkStream(const Operands& operands, DType dtype, const StreamPlan& plan, const gpu::Gpu* gpu,
              Log& log)
      : operands_(operands), sources_(operands.sources()), dtype_(dtype), plan_(plan), log_(log) {
    constexpr std::size_t alignment = 256;
    const std::size_t stride =
        divide_up(plan.chunk_elements * size_of(dtype), alignment) * alignment;
    memory_ = Buffer(plan.lanes * (sources_.size() + 1) * stride);
    if (gpu != nullptr && plan.host_memory == HostMemory::pinned) {
      pinning_ = gpu->pin(memory_.span());
      if (!pinning_) plan_.host_memory = HostMemory::pageable;
    }
    std::uint8_t* next = memory_.data();
    const auto carve = [&] { return std::exchange(next, next + stride); };
    for (std::size_t lane = 0; lane < plan.lanes; ++lane) {
      Chunk& chunk = chunks_.emplace_back(Chunk{.lane = lane, .spare = carve()});
      for (std::size_t k = 0; k < sources_.size(); ++k) chunk.operands.push_back(carve());
      const bool alone =
          !operands.outline().open_ended && operands.outline().size() <= plan.chunk_elements;
      chunk.backend = open_lane(gpu, alone);
    }
  }

  void run(const ChunkSteps& steps, const Options& options) {
    converts_ = steps.converts;
    PipelineSteps pipeline{
        .take = [&](std::size_t lane) { return take(chunks_[lane], options); },
        .work =
            [&](std::size_t lane) {
              Chunk& chunk = chunks_[lane];
              for (std::size_t k = 0; k < sources_.size() && steps.reads_operands; ++k) {
                if (!sources_[k]->is_sequential()) load(k, chunk, chunk.count);
              }
              steps.compute(chunk);
              log_.write(LogLevel::detail, "chunk    {} elements from {}, on lane {}", chunk.count,
                         chunk.first, lane);
            },
        .deliver = {}};
    if (steps.deliver) pipeline.deliver = [&](std::size_t lane) { steps.deliver(chunks_[lane]); };
    run_pipeline(plan_.lanes, pipeline);
  }

  [[nodiscard]] std::uint64_t elements() const { return next_; }

  void add_to(Report& report, double ms, bool as_stream) const {
    double stages_ms = 0;
    // The launch that is described is the first chunk's, whichever lane took it.
    for (std::size_t k = 0; k < chunks_.size(); ++k) {
      const Report& part = chunks_[(first_lane_ + k) % chunks_.size()].report;
      add_part(report, part);
      stages_ms += working_ms(part.timing_ms);
    }
    if (taken_ < 2 || !as_stream) return;
    // A job of several passes or arrays is reported as one stream.
    const StreamReport before = report.stream.value_or(StreamReport{});
    report.stream = {before.chunks + taken_,
                     plan_.chunk_elements * size_of(dtype_),
                     std::max(before.streams, plan_.lanes),
                     plan_.host_memory,
                     before.ms + ms,
                     (before.overlap * before.ms + stages_ms) / (before.ms + ms)};
  }

 private:
  bool take(Chunk& chunk, const Options& options) {
    if (ended_) return false;
    chunk.first = next_;
    std::vector<std::uint64_t> ends(sources_.size(), next_);
    for (std::size_t k = 0; k < sources_.size(); ++k) {
      ends[k] += sources_[k]->is_sequential()
                     ? load(k, chunk, plan_.chunk_elements)
                     : std::min<std::uint64_t>(plan_.chunk_elements,
                                               sources_[k]->outline().size() - next_);
    }
    operands_.require_same_length(ends);
    chunk.count = ends[0] - next_;
    ended_ = chunk.count < plan_.chunk_elements || is_last(next_ + chunk.count);
    if (chunk.count == 0 && taken_ > 0) return false;
    if (taken_++ == 0) first_lane_ = chunk.lane;
    if (options.progress) options.progress({next_, sources_[0]->expected_size()});
    next_ += chunk.count;
    return true;
  }

  [[nodiscard]] bool is_last(std::uint64_t end) const {
    return std::ranges::all_of(sources_, [&](const std::unique_ptr<Source>& source) {
      return !source->outline().open_ended && source->outline().size() == end;
    });
  }

  /// Mixed types are converted here, so that every kernel has operands of one type.
  std::size_t load(std::size_t k, Chunk& chunk, std::size_t count) const {
    const Stage stage("read", chunk.report.timing_ms.read);
    Source& source = *sources_[k];
    const DType stored = source.outline().dtype;
    const bool converts = converts_ && stored != dtype_;
    count = source.read(chunk.first, count, converts ? chunk.spare : chunk.operands[k]);
    if (converts) convert(chunk.spare, stored, chunk.operands[k], dtype_, count);
    if (converts && f64_rounds_any(chunk.spare, stored, count)) {
      log_.write(LogLevel::warning, "{}: the result is f64, which rounds its integers past 2^53",
                 source.name());
    }
    chunk.gaps = source.take_gaps();
    return count;
  }

  const Operands& operands_;
  const std::vector<std::unique_ptr<Source>>& sources_;
  DType dtype_;
  StreamPlan plan_;
  Log& log_;
  bool converts_ = true;
  Buffer memory_;
  std::shared_ptr<void> pinning_;
  std::vector<Chunk> chunks_;
  std::uint64_t next_ = 0;
  std::uint64_t taken_ = 0;
  std::size_t first_lane_ = 0;
  bool ended_ = false;
};

}  // namespace

StreamPlan plan_stream(const Outline& outline, std::size_t operands, bool on_gpu, unsigned threads,
                       const Options& options) {
  std::uint64_t bytes = on_gpu ? gpu_chunk_bytes : cpu_chunk_bytes;
  // Many operands share the cache, and the memory, that a few would have.
  bytes = std::max(bytes / std::bit_ceil(divide_up(operands, 3)), least_chunk_bytes);
  if (options.chunk_bytes != 0) bytes = options.chunk_bytes;
  StreamPlan plan{std::max<std::uint64_t>(bytes / size_of(outline.dtype), 1),
                  std::min(threads, most_cpu_lanes)};
  if (on_gpu) {
    plan.lanes =
        options.streams != 0 ? options.streams : std::clamp(threads, 2U, most_default_streams);
    plan.host_memory = options.host_memory.value_or(HostMemory::pinned);
  }
  if (options.chunk_bytes == 0) {
    plan.lanes = static_cast<unsigned>(
        std::clamp<std::uint64_t>(most_buffer_bytes / bytes / (operands + 1), 1, plan.lanes));
  }
  if (!outline.open_ended) {
    const std::uint64_t n = std::max<std::uint64_t>(outline.size(), 1);
    plan.chunk_elements = std::min<std::uint64_t>(plan.chunk_elements, n);
    plan.lanes = static_cast<unsigned>(
        std::min<std::uint64_t>(plan.lanes, divide_up(n, plan.chunk_elements)));
  }
  return plan;
}

std::unique_ptr<VectorBackend> open_lane(const gpu::Gpu* gpu, bool alone) {
  struct OneThread {
    ThreadPool pool{1};
  };
  struct CpuLane final : OneThread, cpu::CpuBackend {
    CpuLane() : CpuBackend(pool) {}
  };
  if (gpu != nullptr) return gpu->open_lane(alone);
  return std::make_unique<CpuLane>();
}

std::uint64_t stream_chunks(const Operands& operands, DType dtype, const StreamPlan& plan,
                            const gpu::Gpu* gpu, const ChunkSteps& steps, const Options& options,
                            Log& log, Report& report) {
  const auto buffers = static_cast<double>(plan.lanes * (operands.sources().size() + 1));
  require_memory(
      buffers * static_cast<double>(plan.chunk_elements) * static_cast<double>(size_of(dtype)),
      phrase("@chunk {}", options.chunk_bytes));
  ChunkStream stream = timed("allocate", report.timing_ms.startup,
                             [&] { return ChunkStream(operands, dtype, plan, gpu, log); });
  const Stopwatch watch;
  try {
    stream.run(steps, options);
  } catch (...) {
    stream.add_to(report, watch.milliseconds(), steps.reads_operands);
    throw;
  }
  stream.add_to(report, watch.milliseconds(), steps.reads_operands);
  return stream.elements();
}

}  // namespace cudakit
