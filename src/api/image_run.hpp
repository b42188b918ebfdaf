// Chooses the device for a job on image files, once, and takes its batches through it.
#pragma once

#include "api/run.hpp"
#include "image/batch/batch.hpp"

namespace cudakit {

class ImageRun {
 public:
  /// The device is the one that suits `main`.
  ImageRun(Run& run, batch::Batch& main) : run_(run), main_(main) {}

  void rehearse();
  /// `main`, or a batch that prepares for it.
  void perform(batch::Batch& batch);

 private:
  [[nodiscard]] Preference preference() const;
  /// False if there is none, or the job is better without.
  bool use_gpu(batch::Batch& batch);
  gpu::CodecDevice* start(const Preference& preference);
  [[nodiscard]] bool suits_pipeline(batch::Batch& batch) const;

  Run& run_;
  batch::Batch& main_;
  bool gpu_has_failed_ = false;
  Preference preferred_;
  std::unique_ptr<gpu::CodecDevice> codec_device_;
  gpu::FutureDevice device_;
};

}  // namespace cudakit
