// What a format offers if it can be decoded, toned and encoded on the GPU.
#pragma once

#include <memory>

#include "base/files/input_file.hpp"
#include "codec/tone/tone.hpp"
#include "gpu/codec_device.hpp"
#include "image/job.hpp"

namespace cudakit {

/// One file on its way through a device codec. It refers to the parsed file.
class DeviceImage {
 public:
  virtual ~DeviceImage() = default;

  /// What it adds to a wave.
  [[nodiscard]] virtual std::size_t device_bytes() const = 0;

  /// The host memory that take_head_start() needs; 0 if it has nothing left to do.
  [[nodiscard]] virtual std::size_t head_start_bytes() const { return 0; }
  /// Does the first stage on a core that would be idle. The output stays the same. False if it
  /// could not.
  virtual bool take_head_start(Report& /*report*/) { return false; }

  /// After its wave: makes room for the coded data, and says where that is to come from.
  virtual gpu::Download prepare_download() = 0;
  /// After that download: the output file.
  virtual Rope assemble(const ImageJob& job) = 0;

  // What the stages made of it.
  const char* why_declined = nullptr;  ///< Then it is the CPU's to judge.
  std::size_t coded_size = 0;
  kernels::ToneEffect effect{};
  bool had_head_start = false;
};

/// A file's answer to whether the GPU can take it.
struct DeviceOffer {
  std::unique_ptr<DeviceImage> image{};
  std::string why_not{};
};

/// The seconds of a core that a codec would take over.
struct Saving {
  double seconds = 0;
  double serial_seconds = 0;  ///< The part of those that more cores would not shorten.
  double decoding_share = 0;  ///< What is left of them if the image is only measured.
};

struct DeviceCodec {
  bool suits_one_file;  ///< Otherwise a core decodes a lone file sooner.
  bool (*can_write)(const ImageEncoding& encoding);
  /// Looks at a file's header, and leaves its position alone.
  Saving (*estimate)(const InputFile& file, bool is_only_file);
  /// What a wave needs beside its images.
  std::size_t (*wave_overhead)(const gpu::CodecLane& lane);
  /// Takes a wave of its own images through its stages.
  void (*run)(std::span<DeviceImage* const> images, gpu::CodecLane& lane, ThreadPool& pool,
              Report& report);
};

}  // namespace cudakit
