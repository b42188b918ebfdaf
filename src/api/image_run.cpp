#include "api/image_run.hpp"

#include <cmath>
#include <system_error>

#include "base/threads/stage.hpp"
#include "core/tally.hpp"
#include "cudakit/error.hpp"
#include "gpu/tuning.hpp"
#include "image/batch/gpu_pipeline.hpp"
#include "image/routes.hpp"
#include "pixel/stage_table.hpp"

namespace cudakit {
namespace {

bool wants_gpu_codec(const batch::Batch& batch) {
  return !batch.context().inspect &&
         device_can_write(batch.target(), batch.context().request.encoding);
}

int least_multiprocessors(unsigned threads) {
  return static_cast<int>(std::ceil(threads / tuning::cores_per_multiprocessor));
}

}  // namespace

void anticipate_gpu(Run& run, const ImageFiles& request, const Brightener& brightener,
                    const std::vector<batch::Found>& found) {
  constexpr double margin = 1.5;
  const DeviceKind kind = run.options().device.kind;
  const unsigned threads = run.pool().threads();
  if (kind == DeviceKind::gpu || (kind == DeviceKind::automatic && !request.skip_existing &&
                                  batch::forecast_unplanned(found, request, threads, brightener) >
                                      margin * run.gpu_overhead_seconds()))
    run.start_gpu_early(least_multiprocessors(threads));
}

gpu::Problem first_problem(const Adjustment& adjustment, ImageShape shape, unsigned depth) {
  if (shares_gain(adjustment, shape.channels) && area_of(shape) > 0) {
    const pixel::View image{nullptr, 0, shape, depth};
    return gpu::problem_of(
        StageJob{pixel::stage_called("shadows"), {image, image, {}, {}, nullptr}});
  }
  const ToneTable any({}, depth);
  return gpu::problem_of(ToneJob{.shape = shape, .table = &any});
}

void ImageRun::rehearse() {
  run_.choose_device(preference());
  if (const auto first = main_.rehearse()) {
    const Brightener& brightener = main_.context().brightener;
    run_.plan(brightener.only_measures()
                  ? gpu::problem_of(HistogramJob{nullptr, first->shape, first->depth})
                  : first_problem(brightener.adjustment(), first->shape, first->depth));
  }
}

void ImageRun::perform(batch::Batch& batch) {
  const bool is_required = run_.options().device.kind == DeviceKind::gpu;
  try {
    if (!gpu_has_failed_ && use_gpu(batch)) return;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::gpu || is_required) throw;
    run_.log().write(LogLevel::warning, "{}; the CPU finishes the batch", error.what());
    run_.use_cpu(fmt::format("the GPU failed: {}", error.what()));
    gpu_has_failed_ = true;
  } catch (const std::system_error& error) {
    const std::string cause = fmt::format("the GPU's threads could not start: {}", error.what());
    if (is_required) throw Error(ErrorKind::gpu, cause);
    run_.use_cpu(cause);
    gpu_has_failed_ = true;
  }
  batch.run({run_.cpu()});
}

std::vector<batch::Item> ImageRun::survey_film(batch::Plan frames) {
  constexpr std::size_t most_histograms = 8192;  // Of 6 KiB each.
  const batch::Context& main = main_.context();
  const ImageFiles request{.shard = main.request.shard,
                           .encoding = {.max_pixels = main.request.encoding.max_pixels}};
  Brightener surveyor(Aim{.method = Aim::Method::none}, main.brightener.verifies(),
                      Purpose::measure);
  Log silent(nullptr);
  Report report;
  batch::Context context{request, run_.options(), surveyor, run_.pool(), silent, report};
  context.keeps_histograms =
      frames.items.size() <= most_histograms && !main.brightener.only_measures();
  batch::Batch batch(std::move(context), std::move(frames), &main_);
  perform(batch);
  add_part(run_.report(), report);
  return std::move(batch.items());
}

void ImageRun::expect_more() {
  if (preferred_.gpu || run_.gpu() != nullptr ||
      run_.options().device.kind != DeviceKind::automatic)
    return;
  seconds_saved_so_far_ += forecast().seconds_saved;
  if (seconds_saved_so_far_ >= run_.gpu_overhead_seconds()) device_ = {};
}

batch::Forecast ImageRun::forecast() const {
  const batch::Context& context = main_.context();
  const auto of = [&](const Brightener& brightener) {
    return batch::forecast_gpu(main_.items(), brightener.only_measures() ? nullptr : main_.target(),
                               context.request.encoding, run_.pool().threads(), brightener);
  };
  batch::Forecast whole = of(context.brightener);
  if (context.rule.deflicker_frames > 0)
    whole.seconds_saved += of(Brightener(Adjustment{}, false, Purpose::measure)).seconds_saved;
  return whole;
}

Preference ImageRun::preference() const {
  const batch::Context& context = main_.context();
  if (context.inspect) return {false, "a preview is too little work to repay starting CUDA"};
  if (!wants_gpu_codec(main_))
    return {false, "this encoding runs only on the CPU, and is nearly all of the work"};
  if (run_.options().device.kind != DeviceKind::automatic) return {};
  const unsigned threads = run_.pool().threads();
  const auto [saved, memory] = forecast();
  if (std::max(saved, seconds_saved_so_far_) < run_.gpu_overhead_seconds())
    return {false, "too little work for the GPU's codecs to repay starting CUDA"};
  return {true, "there is enough work to repay starting CUDA", least_multiprocessors(threads),
          memory};
}

bool ImageRun::suits_pipeline(batch::Batch& batch) const {
  const bool is_wanted = preferred_.gpu || run_.options().device.kind == DeviceKind::gpu;
  // A launch option asks for the ladder's kernel.
  if (!is_wanted || !wants_gpu_codec(batch) || !launch_options(run_.options()).empty())
    return false;
  if (batch.items().size() != 1) return !batch.items().empty();
  const ImageFormat* named = format_named_by(batch.items()[0].file.input);
  return named != nullptr && named->device_codec != nullptr && named->device_codec->suits_one_file;
}

gpu::CodecDevice* ImageRun::start(const Preference& preference) {
  run_.choose_device(preference);
  if (run_.gpu() == nullptr || !wants_gpu_codec(main_)) return nullptr;
  const Stage stage("start-up", run_.report().timing_ms.startup);
  codec_device_ = run_.open_codec_device();
  return codec_device_.get();
}

bool ImageRun::use_gpu(batch::Batch& batch) {
  if (!device_.valid()) {
    preferred_ = preference();
    device_ = std::async(suits_pipeline(batch) ? std::launch::async : std::launch::deferred,
                         [this] { return start(preferred_); });
  }
  // Where there is no driver, the answer comes at once.
  if (suits_pipeline(batch) &&
      (device_.wait_for(std::chrono::milliseconds(2)) == std::future_status::timeout ||
       device_.get() != nullptr)) {
    batch::run_gpu_pipeline(batch, run_.cpu(), device_);
    return true;
  }
  device_.get();
  if (run_.gpu() == nullptr) return false;
  gpu::SharedLane lane(device_, 1);
  // Pixels that are on the host anyway go to the GPU's kernels only when that was asked for.
  const bool tones_on_gpu =
      !launch_options(run_.options()).empty() ||
      (run_.options().device.kind == DeviceKind::gpu && batch.items().size() == 1);
  batch.run({tones_on_gpu ? run_.backend() : run_.cpu(), &lane, tones_on_gpu});
  return true;
}

}  // namespace cudakit
