// Chooses the device for a job on image files, once, and takes its batches through it.
#pragma once

#include "api/run.hpp"
#include "image/batch/batch.hpp"
#include "image/batch/estimate.hpp"

namespace cudakit {

/// The first launch that the adjustment needs, for a dry run to show.
gpu::Problem first_problem(const Adjustment& adjustment, ImageShape shape, unsigned depth);

/// Planning 40,000 files takes about as long as starting CUDA. So that starts as soon as the files
/// that have been found would clearly repay it.
void anticipate_gpu(Run& run, const ImageFiles& request, const Brightener& brightener,
                    const std::vector<batch::Found>& found);

class ImageRun {
 public:
  /// The device is the one that suits `main`.
  ImageRun(Run& run, batch::Batch& main) : run_(run), main_(main) {}

  void rehearse();
  void perform() { perform(main_); }
  /// Gives each frame its light. It logs nothing: a frame that fails here fails again, by name,
  /// when its turn comes.
  std::vector<batch::Item> survey_film(batch::Plan frames);
  /// For a stream, before each refill of `main` is performed. A stream does not say how long it is,
  /// so `auto` moves to the GPU once the frames so far would have repaid that.
  void expect_more();

 private:
  /// `main`, or a batch that prepares for it.
  void perform(batch::Batch& batch);
  [[nodiscard]] batch::Forecast forecast() const;
  [[nodiscard]] Preference preference() const;
  /// False if there is none, or the job is better without.
  bool use_gpu(batch::Batch& batch);
  gpu::CodecDevice* start(const Preference& preference);
  [[nodiscard]] bool suits_pipeline(batch::Batch& batch) const;

  Run& run_;
  batch::Batch& main_;
  bool gpu_has_failed_ = false;
  Preference preferred_;
  double seconds_saved_so_far_ = 0;
  std::shared_ptr<gpu::CodecDevice> codec_device_;
  gpu::FutureDevice device_;
};

}  // namespace cudakit
