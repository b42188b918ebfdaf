// Jobs in host memory, run on a GPU: upload, launch, download, in as few pieces as fit.
#include <algorithm>
#include <mutex>

#include "base/stage.hpp"
#include "core/tally.hpp"
#include "gpu/gpu.hpp"
#include "gpu/launch.hpp"
#include "gpu/png_codec.hpp"
#include "gpu/runtime.hpp"

namespace cudakit::gpu {
namespace {

class GpuBackend final : public Gpu {
 public:
  GpuBackend(int index, Options options)
      : properties_(properties_of(index)),
        options_(std::move(options)),
        // The rest is left for the driver's own needs.
        memory_limit_(
            std::min(free_memory() / 10 * 9, options_.memory != 0 ? options_.memory : SIZE_MAX)) {}

  [[nodiscard]] const Properties& properties() const override { return properties_; }

  [[nodiscard]] Geometry plan(const Problem& problem, LaunchReport& launch) const override {
    const Launch planned(properties_, problem, options_);
    launch = planned.report();
    return planned.geometry();
  }

  [[nodiscard]] std::unique_ptr<png::Codec> open_png_codec() const override {
    // More would not make it faster. Half is for the ladder's kernel, or for the GPU's other users.
    constexpr std::uint64_t enough = std::uint64_t{12} << 30;
    return make_png_codec(properties_, std::min(memory_limit_ / 2, enough));
  }

  void run(const ElementwiseJob& job, Report& report) override {
    const std::size_t size = size_of(job.dtype);
    const unsigned operands = operand_count(job.op);
    for_each_piece(job.n, size * (operands + 1), [&](std::uint64_t first, std::uint64_t count) {
      ElementwiseJob piece = job;
      piece.n = count;
      const Launch launch = prepare(problem_of(piece), piece.bytes_moved(), report);
      for (unsigned k = 0; k < operands; ++k) {
        provide(in_[k], job.operands[k], job.dtype, first, count, report);
      }
      timed("allocate", report.timing_ms.startup, [&] { out_.reserve(count * size); });
      time_kernel(report, [&] {
        launch.elementwise(stream_, in_[0].data(), operands > 1 ? in_[1].data() : nullptr,
                           job.scalar, out_.data());
      });
      download(static_cast<std::uint8_t*>(job.out) + first * size, out_.data(), count * size,
               report);
    });
  }

  Totals run(const ReduceJob& job, Report& report) override {
    Totals totals;
    // With blocks of one thread, an inexact rung leaves as many sums as there were elements.
    const std::size_t copies = choose_rung(Family::reduce, options_).inexact_sum ? 2 : 1;
    for_each_piece(job.n, size_of(job.dtype) * copies,
                   [&](std::uint64_t first, std::uint64_t count) {
                     ReduceJob piece = job;
                     piece.n = count;
                     const Launch launch = prepare(problem_of(piece), piece.bytes_moved(), report);
                     provide(in_[0], job.operand, job.dtype, first, count, report);
                     timed("allocate", report.timing_ms.startup,
                           [&] { out_.reserve(launch.scratch_bytes()); });
                     time_kernel(report, [&] {
                       launch.reduce(stream_, in_[0].data(), out_.data(), totals_.as<Totals>());
                     });
                     Totals of_piece;
                     download(&of_piece, totals_.data(), sizeof of_piece, report);
                     totals.merge(of_piece);
                   });
    return totals;
  }

  std::uint64_t run(const ToneJob& job, Report& report) override {
    const std::scoped_lock lock(mutex_);
    select_device(properties_.index);
    const unsigned sample_bytes = job.table->sample_bytes();
    upload(in_[1], job.table->entries(), std::size_t{sample_bytes} << 8 * sample_bytes, report);
    unsigned long long clipped = 0;
    const kernels::DeviceTone tone{in_[1].data(), job.table->kept(),
                                   totals_.as<unsigned long long>()};
    stream_.fill(tone.clipped, 0, sizeof clipped);

    // Each row counts twice, since half of the memory is the codec's.
    const std::size_t row = std::size_t{sample_bytes} * job.shape.width * job.shape.channels;
    for_each_piece(job.shape.height, 2 * row, [&](std::uint64_t first, std::uint64_t rows) {
      ToneJob piece = job;
      piece.shape.height = static_cast<std::uint32_t>(rows);
      const Launch launch = prepare(problem_of(piece), piece.bytes_moved(), report);
      upload(in_[0], static_cast<const std::uint8_t*>(job.in) + first * row, rows * row, report);
      time_kernel(report, [&] { launch.brighten(stream_, in_[0].data(), in_[0].data(), tone); });
      download(static_cast<std::uint8_t*>(job.out) + first * row, in_[0].data(), rows * row,
               report);
    });
    download(&clipped, tone.clipped, sizeof clipped, report);
    return clipped;
  }

 private:
  /// An empty job is one empty piece, so that its launch is still described.
  template <class Work>
  void for_each_piece(std::uint64_t total, std::uint64_t bytes_each, const Work& work) const {
    const std::uint64_t most =
        std::max<std::uint64_t>(memory_limit_ / std::max<std::uint64_t>(bytes_each, 1), 1);
    for (std::uint64_t first = 0; first == 0 || first < total; first += most) {
      work(first, std::min(most, total - first));
    }
  }

  Launch prepare(const Problem& problem, std::uint64_t bytes_moved, Report& report) const {
    const Stage stage("load kernel", report.timing_ms.startup);
    Launch launch(properties_, problem, options_);
    if (!report.launch) report.fits_in_cache = bytes_moved <= properties_.l2_bytes;
    add_launch(report, launch.report());
    report.kernel_bytes += bytes_moved;
    return launch;
  }

  void provide(DeviceBuffer& buffer, const Operand& operand, DType dtype, std::uint64_t first,
               std::size_t count, Report& report) const {
    const std::size_t size = size_of(dtype);
    if (operand.data != nullptr) {
      upload(buffer, static_cast<const std::uint8_t*>(operand.data) + first * size, count * size,
             report);
      return;
    }
    timed("allocate", report.timing_ms.startup, [&] { buffer.reserve(count * size); });
    const Stage stage("generate", report.timing_ms.read);
    stream_.launch(kernels::generate({.dtype = dtype}),
                   static_cast<unsigned>(properties_.multiprocessors) * 8, 256, 0, buffer.data(),
                   count, operand.generator, first);
    stream_.wait();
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
  std::uint64_t memory_limit_;
  std::mutex mutex_;
  Stream stream_;
  KernelTimer timer_;
  std::array<DeviceBuffer, 2> in_;
  DeviceBuffer out_;
  DeviceBuffer totals_{sizeof(Totals)};
};

}  // namespace

std::unique_ptr<Gpu> open_gpu(int index, const Options& options) {
  select_device(index);
  // A GPU that this build has no code for shows here, while the CPU can still take the job.
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernels::delay()), "load cudakit's kernels");
  return std::make_unique<GpuBackend>(index, options);
}

}  // namespace cudakit::gpu
