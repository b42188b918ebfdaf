// brighten-image on files: plan the batch, choose the device, and run the GPU's pass and the CPU's.
#include <cmath>
#include <system_error>

#include "api/run.hpp"
#include "base/stage.hpp"
#include "cudakit/error.hpp"
#include "cudakit/image.hpp"
#include "image/batch/estimate.hpp"
#include "image/batch/gpu_pipeline.hpp"
#include "image/png/band_encoder.hpp"

namespace cudakit {
namespace {

/// Starting CUDA, ending it, and the first wave's way through the stages.
constexpr double gpu_overhead_seconds = 0.42;
/// For how many cores one of the GPU's multiprocessors does the codec's work.
constexpr double cores_per_multiprocessor = 2;

class ImageRun {
 public:
  ImageRun(Run& run, batch::Batch& batch)
      : run_(run), batch_(batch), request_(batch.shop().request) {}

  void rehearse() {
    run_.choose_device(preference());
    if (const auto first = batch_.rehearse()) {
      const ToneTable& table = batch_.shop().brightener.table(first->depth);
      run_.plan(gpu::problem_of(ToneJob{.shape = first->shape, .table = &table}));
    }
  }

  void perform() {
    try {
      if (use_gpu()) return;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::gpu || run_.options().device.kind == DeviceKind::gpu) throw;
      run_.log().write(LogLevel::warning, "{}; the CPU finishes the batch", error.what());
      run_.use_cpu(fmt::format("the GPU failed: {}", error.what()));
    } catch (const std::system_error& error) {
      const std::string cause = fmt::format("the GPU's threads could not start: {}", error.what());
      if (run_.options().device.kind == DeviceKind::gpu) throw Error(ErrorKind::gpu, cause);
      run_.use_cpu(cause);
    }
    batch_.run(run_.cpu(), nullptr);
  }

 private:
  [[nodiscard]] bool wants_gpu_codec() const {
    const bool to_png = batch_.target() == nullptr || batch_.target() == &png_format;
    return to_png && request_.encoding.compression == Compression::fast &&
           request_.encoding.codec == Codec::automatic;
  }

  [[nodiscard]] Preference preference() const {
    if (!wants_gpu_codec())
      return {false, "this encoding runs only on the CPU, and is nearly all of the work"};
    if (run_.options().device.kind != DeviceKind::automatic) return {};
    const double threads = run_.pool().threads();
    if (batch::seconds_saved_by_gpu(batch_.items()) / threads < gpu_overhead_seconds) {
      return {false, "too little PNG work to repay starting CUDA"};
    }
    return {true, "there is enough PNG work to repay starting CUDA",
            static_cast<int>(std::ceil(threads / cores_per_multiprocessor))};
  }

  png::Codec* start(const Preference& preference) {
    run_.choose_device(preference);
    if (run_.gpu() == nullptr || !wants_gpu_codec()) return nullptr;
    batch_.make_out_dir();
    const Stage stage("start-up", run_.report().timing_ms.startup);
    codec_ = run_.gpu()->open_png_codec();
    return codec_.get();
  }

  /// False if there is none, or the job is better without.
  bool use_gpu() {
    const Preference preferred = preference();
    const bool explicitly = run_.options().device.kind == DeviceKind::gpu;
    const bool has_launch_options = !launch_options(run_.options()).empty();
    // A launch option asks for the ladder's kernel, and one file is decoded sooner by a core.
    if ((preferred.gpu || explicitly) && wants_gpu_codec() && !has_launch_options &&
        batch_.items().size() > 1) {
      const batch::FutureCodec codec =
          std::async(std::launch::async, [&] { return start(preferred); });
      // Where there is no driver, the answer comes at once.
      const bool answered =
          codec.wait_for(std::chrono::milliseconds(2)) == std::future_status::ready;
      if (!answered || codec.get() != nullptr) batch::run_gpu_pipeline(batch_, codec);
      codec.get();
    } else {
      start(preferred);
    }
    if (run_.gpu() == nullptr) return false;
    std::optional<png::BandEncoder> encoder;
    if (codec_) encoder.emplace(*codec_);
    // Pixels that are on the host anyway go to the GPU's table only when that was asked for.
    batch_.run(explicitly || has_launch_options ? run_.backend() : run_.cpu(),
               encoder ? &*encoder : nullptr);
    return true;
  }

  Run& run_;
  batch::Batch& batch_;
  const ImageFiles& request_;
  std::unique_ptr<png::Codec> codec_;
};

}  // namespace

Report brighten(const ImageFiles& files, const Adjustment& adjustment, const Options& options) {
  Run run(operation_of(Family::brighten), options);
  return run.perform([&] {
    Brightener brightener(adjustment, options.verify.value_or(false));
    batch::Batch batch({files, options, brightener, run.pool(), run.log(), run.report()},
                       batch::make_plan(files));
    if (const std::string excess = describe_excess(adjustment); !excess.empty())
      run.log().warn(excess);
    try {
      ImageRun images(run, batch);
      options.dry_run ? images.rehearse() : images.perform();
    } catch (...) {
      batch.finish();  // What was done is still reported.
      throw;
    }
    batch.finish();
  });
}

}  // namespace cudakit
