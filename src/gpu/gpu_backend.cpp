// Jobs in host memory, run on a GPU: upload, launch, download, in as few pieces as fit.
#include <algorithm>
#include <mutex>

#include "base/threads/stage.hpp"
#include "gpu/gpu.hpp"
#include "gpu/launch.hpp"
#include "gpu/vector_lane.hpp"

namespace cudakit::gpu {
namespace {

class GpuBackend final : public Gpu {
 public:
  GpuBackend(int index, Options options, Winners winners)
      : properties_(properties_of(index)),
        options_(std::move(options)),
        winners_(std::move(winners)),
        // The rest is left for the driver's own needs.
        memory_limit_(
            std::min(free_memory() / 10 * 9, options_.memory != 0 ? options_.memory : SIZE_MAX)) {}

  [[nodiscard]] const Properties& properties() const override { return properties_; }

  [[nodiscard]] Geometry plan(const Problem& problem, LaunchReport& launch) const override {
    const Launch planned(properties_, problem, options_for(problem.family, options_), winners_);
    launch = planned.report();
    return planned.geometry();
  }

  [[nodiscard]] std::uint64_t memory_for_codecs() const override {
    // More would not make it faster. Half is for the ladder's kernel, or for the GPU's other users.
    constexpr std::uint64_t enough = std::uint64_t{12} << 30;
    return std::min(memory_limit_ / 2, enough);
  }

  [[nodiscard]] std::unique_ptr<CodecDevice> open_codec_device() const override {
    return make_codec_device(properties_, memory_for_codecs());
  }

  [[nodiscard]] std::unique_ptr<VectorBackend> open_lane(bool alone) const override {
    return std::make_unique<VectorLane>(properties_, options_, winners_, alone);
  }

  [[nodiscard]] std::shared_ptr<void> pin(std::span<std::uint8_t> memory) const override {
    const auto pinning = std::make_shared<Pinning>(memory.data(), memory.size());
    return pinning->holds() ? pinning : nullptr;
  }

  [[nodiscard]] bool holds(const ElementwiseJob& job) const override {
    return job.bytes_moved() <= memory_limit_;
  }

  void fetch(std::uint64_t offset, std::span<std::uint8_t> into) const override {
    select_device(properties_.index);
    stream_.copy(into.data(), vectors_.result() + offset, into.size());
    stream_.wait();
  }

  std::uint64_t run(const ElementwiseJob& job, Report& report) override {
    const bool copies = !job.out_on_device || !job.operands[0].on_device ||
                        !job.operands[operand_count(job.op) - 1].on_device;
    return run_to_overflow(job, copies, report);
  }

  std::uint64_t run(const WeightedJob& job, Report& report) override {
    return run_to_overflow(
        job, !job.out_on_device || !std::ranges::all_of(job.terms, &Term::on_device), report);
  }

  void run(const DigitJob& job, Report& report) override {
    for_each_piece(job.n, job.operand.on_device ? 0 : size_of(job.dtype),
                   [&](std::uint64_t first, std::uint64_t count) {
                     vectors_.run(job.part(first, count), report);
                   });
  }

  void run(const LinesJob& job, Report& report) override { vectors_.run(job, report); }

  Totals run(const ReduceJob& job, Report& report) override {
    // What the blocks leave is little, unless they are very small.
    const bool leaves_much =
        choose_rung(Family::reduce, options_).inexact_sum || job.keeps.has<Places>();
    const std::size_t scratch =
        leaves_much ? sizeof(Places) / options_.block.value_or(Block{}).x : 0;
    Totals totals;
    for_each_piece(job.n, (job.operand.on_device ? 0 : size_of(job.dtype)) + scratch,
                   [&](std::uint64_t first, std::uint64_t count) {
                     totals.merge(vectors_.run(job.part(first, count), report), first);
                   });
    return totals;
  }

  std::uint64_t run(const ToneJob& job, Report& report) override {
    const std::scoped_lock lock(mutex_);
    select_device(properties_.index);
    const unsigned sample_bytes = job.table->sample_bytes();
    upload(table_, job.table->entries(), std::size_t{sample_bytes} << 8 * sample_bytes, report);
    unsigned long long clipped = 0;
    const kernels::DeviceTone tone{table_.data(), job.table->kept(),
                                   clipped_.as<unsigned long long>()};
    stream_.fill(tone.clipped, 0, sizeof clipped);

    for_each_band(
        job, sample_bytes, report, [&](const Launch& launch, std::size_t offset, std::size_t size) {
          time_kernel(report,
                      [&] { launch.brighten(stream_, samples_.data(), samples_.data(), tone); });
          download(static_cast<std::uint8_t*>(job.out) + offset, samples_.data(), size, report);
        });
    download(&clipped, tone.clipped, sizeof clipped, report);
    return clipped;
  }

  Histogram run(const HistogramJob& job, Report& report) override {
    const std::scoped_lock lock(mutex_);
    select_device(properties_.index);
    Histogram histogram(job.depth, job.shape.channels);
    const std::span<std::uint64_t> counts = histogram.counts();
    upload(table_, counts.data(), counts.size_bytes(), report);
    for_each_band(job, job.sample_bytes(), report,
                  [&](const Launch& launch, std::size_t /*offset*/, std::size_t /*size*/) {
                    time_kernel(report, [&] {
                      launch.histogram(stream_, samples_.data(), table_.as<unsigned long long>());
                    });
                  });
    download(counts.data(), table_.data(), counts.size_bytes(), report);
    return histogram;
  }

  std::optional<Effect> run(const StageJob& job, Report& report) override {
    const std::size_t size = StageOnDevice::bytes_for(job);
    if (size > memory_limit_ / 2) return std::nullopt;  // Half of the memory is the codec's.
    const std::scoped_lock lock(mutex_);
    select_device(properties_.index);
    const Launch launch = timed("load kernel", report.timing_ms.startup, [&] {
      return Launch(properties_, problem_of(job), options_for(Family::stage, options_), winners_);
    });
    launch.add_to(report);
    timed("allocate", report.timing_ms.startup, [&] { samples_.reserve(size); });
    const StageOnDevice copy = timed("upload", report.timing_ms.upload, [&] {
      const StageOnDevice sent(job, samples_.data(), stream_);
      stream_.wait();
      return sent;
    });
    time_kernel(report, [&] { launch.stage(stream_, copy); });
    kernels::ToneEffect effect{};
    download(job.task.out.samples, copy.task.out.samples, job.out_bytes(), report);
    download(&effect, copy.task.effect, sizeof effect, report);
    return Effect{effect.clipped, effect.changed != 0};
  }

 private:
  /// An empty job is one empty piece, so that its launch is still described.
  template <class Work>
  void for_each_piece(std::uint64_t total, std::uint64_t bytes_each, const Work& work) const {
    const std::uint64_t most =
        std::max<std::uint64_t>(bytes_each == 0 ? total : memory_limit_ / bytes_each, 1);
    for (std::uint64_t first = 0; first == 0 || first < total; first += most) {
      work(first, std::min(most, total - first));
    }
  }

  template <class Job>
  std::uint64_t run_to_overflow(const Job& job, bool copies, Report& report) {
    std::uint64_t first_overflow = no_overflow;
    for_each_piece(job.n, copies ? job.part(0, 1).bytes_moved() : 0,
                   [&](std::uint64_t first, std::uint64_t count) {
                     if (first_overflow != no_overflow) return;
                     const std::uint64_t at = vectors_.run(job.part(first, count), report);
                     if (at != no_overflow) first_overflow = first + at;
                   });
    return first_overflow;
  }

  void upload(DeviceBuffer& to, const void* from, std::size_t size, Report& report) const {
    timed("allocate", report.timing_ms.startup, [&] { to.reserve(size); });
    const Stage stage("upload", report.timing_ms.upload);
    stream_.copy(to.data(), from, size);
    stream_.wait();
  }

  void download(void* to, const void* from, std::size_t size, Report& report) const {
    const Stage stage("download", report.timing_ms.download);
    stream_.copy(to, from, size);
    stream_.wait();
  }

  /// Uploads as many of an image's rows as fit, then calls work(launch, offset, size), and so on.
  template <class Job, class Work>
  void for_each_band(const Job& job, unsigned sample_bytes, Report& report, const Work& work) {
    const std::size_t row = std::size_t{sample_bytes} * job.shape.width * job.shape.channels;
    // Each row counts twice, since half of the memory is the codec's.
    for_each_piece(job.shape.height, 2 * row, [&](std::uint64_t first, std::uint64_t rows) {
      Job band = job;
      band.shape.height = static_cast<std::uint32_t>(rows);
      const Launch launch = timed("load kernel", report.timing_ms.startup, [&] {
        const Problem problem = problem_of(band);
        return Launch(properties_, problem, options_for(problem.family, options_), winners_);
      });
      launch.add_to(report);
      upload(samples_, static_cast<const std::uint8_t*>(job.in) + first * row, rows * row, report);
      work(launch, first * row, rows * row);
    });
  }

  template <class Enqueue>
  void time_kernel(Report& report, const Enqueue& enqueue) const {
    double host_ms = 0;  // The range is for profilers; the time that counts is the events'.
    const Stage stage("kernel", host_ms);
    timer_.start(stream_);
    enqueue();
    report.timing_ms.kernel += timer_.stop(stream_);
  }

  Properties properties_;
  Options options_;
  Winners winners_;
  std::uint64_t memory_limit_;
  std::mutex mutex_;
  Stream stream_;
  KernelTimer timer_;
  VectorLane vectors_{properties_, options_, winners_, true};
  DeviceBuffer samples_;
  DeviceBuffer table_;
  DeviceBuffer clipped_{sizeof(unsigned long long)};
};

}  // namespace

std::unique_ptr<Gpu> open_gpu(int index, const Options& options, const Winners& winners) {
  select_device(index);
  // A GPU that this build has no code for shows here, while the CPU can still take the job.
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernels::spin_for_cycles().address),
        "load cudakit's kernels");
  return std::make_unique<GpuBackend>(index, options, winners);
}

}  // namespace cudakit::gpu
