// brighten-image on files: plan the batch, choose the device, and run the GPU's pass and the CPU's.
#include <cmath>
#include <system_error>

#include "api/run.hpp"
#include "base/threads/stage.hpp"
#include "cudakit/error.hpp"
#include "cudakit/image.hpp"
#include "gpu/tuning.hpp"
#include "image/batch/estimate.hpp"
#include "image/batch/gpu_pipeline.hpp"
#include "image/routes.hpp"

namespace cudakit {
namespace {

class ImageRun {
 public:
  ImageRun(Run& run, batch::Batch& batch)
      : run_(run), batch_(batch), request_(batch.context().request) {}

  void rehearse() {
    run_.choose_device(preference());
    if (const auto first = batch_.rehearse()) {
      const ToneTable& table = batch_.context().brightener.table(first->depth);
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
    batch_.run({run_.cpu()});
  }

 private:
  [[nodiscard]] bool wants_gpu_codec() const {
    return device_can_write(batch_.target(), request_.encoding);
  }

  [[nodiscard]] Preference preference() const {
    if (!wants_gpu_codec())
      return {false, "this encoding runs only on the CPU, and is nearly all of the work"};
    if (run_.options().device.kind != DeviceKind::automatic) return {};
    const double threads = run_.pool().threads();
    if (batch::seconds_saved_by_gpu(batch_.items(), request_.encoding, run_.pool().threads()) <
        tuning::gpu_overhead_seconds) {
      return {false, "too little work for the GPU's codecs to repay starting CUDA"};
    }
    return {true, "there is enough work to repay starting CUDA",
            static_cast<int>(std::ceil(threads / tuning::cores_per_multiprocessor))};
  }

  [[nodiscard]] bool suits_pipeline() const {
    if (batch_.items().size() != 1) return !batch_.items().empty();
    const ImageFormat* named = format_named_by(batch_.items()[0].file.input);
    return named != nullptr && named->device_codec != nullptr &&
           named->device_codec->suits_one_file &&
           (batch_.target() == nullptr || batch_.target() == named);
  }

  gpu::CodecDevice* start(const Preference& preference) {
    run_.choose_device(preference);
    if (run_.gpu() == nullptr || !wants_gpu_codec()) return nullptr;
    const Stage stage("start-up", run_.report().timing_ms.startup);
    device_ = run_.gpu()->open_codec_device();
    return device_.get();
  }

  /// False if there is none, or the job is better without.
  bool use_gpu() {
    const Preference preferred = preference();
    const bool explicitly = run_.options().device.kind == DeviceKind::gpu;
    const bool has_launch_options = !launch_options(run_.options()).empty();
    // A launch option asks for the ladder's kernel.
    const bool as_pipeline = (preferred.gpu || explicitly) && wants_gpu_codec() &&
                             !has_launch_options && suits_pipeline();
    const gpu::FutureDevice device = std::async(
        as_pipeline ? std::launch::async : std::launch::deferred, [&] { return start(preferred); });
    // Where there is no driver, the answer comes at once.
    if (as_pipeline &&
        (device.wait_for(std::chrono::milliseconds(2)) != std::future_status::ready ||
         device.get() != nullptr)) {
      batch::run_gpu_pipeline(batch_, run_.cpu(), device);
      return true;
    }
    device.get();
    if (run_.gpu() == nullptr) return false;
    gpu::SharedLane lane(device, 1);
    // Pixels that are on the host anyway go to the GPU's table only when that was asked for.
    const bool tones_on_gpu = has_launch_options || (explicitly && batch_.items().size() == 1);
    batch_.run({tones_on_gpu ? run_.backend() : run_.cpu(), &lane, tones_on_gpu});
    return true;
  }

  Run& run_;
  batch::Batch& batch_;
  const ImageFiles& request_;
  std::unique_ptr<gpu::CodecDevice> device_;
};

}  // namespace

Report brighten(const ImageFiles& files, const Adjustment& adjustment, const Options& options) {
  Run run(operation_of(Family::brighten), options);
  return run.perform([&] {
    Brightener brightener(adjustment, options.verify.value_or(false));
    batch::Batch batch({files, options, brightener, run.pool(), run.log(), run.report()},
                       batch::make_plan(files, run.pool()));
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
