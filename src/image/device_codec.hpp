// What a format offers if it can be decoded and encoded on the GPU. The two halves are separate,
// so that any decoder meets any encoder, with a `Surface` of pixels between them.
#pragma once

#include <memory>
#include <optional>

#include "gpu/wave_memory.hpp"
#include "image/job.hpp"
#include "image/source.hpp"
#include "pixel/surface.hpp"

namespace cudakit {

struct DeviceCodec;

/// What one half adds to a wave.
struct DeviceBytes {
  std::size_t own = 0;
  std::size_t scratch = 0;  ///< The two halves share it in a fused pass.
  std::size_t surface = 0;  ///< If it uses the surface's memory for more than the pixels.
};

/// One file's way into device memory. It refers to the parsed file.
class DeviceDecoder {
 public:
  explicit DeviceDecoder(const DeviceCodec& its_codec) : codec(its_codec) {}
  virtual ~DeviceDecoder() = default;

  [[nodiscard]] virtual DeviceBytes bytes() const = 0;
  /// Files of different variants need different stages, and so different waves.
  [[nodiscard]] virtual unsigned variant() const { return 0; }

  /// The host memory that take_head_start() needs; 0 if it has nothing left to do.
  [[nodiscard]] virtual std::size_t head_start_bytes() const { return 0; }
  /// Does the first stage on a core that would be idle. The output stays the same. False if it
  /// could not.
  virtual bool take_head_start(Report& /*report*/) { return false; }
  /// What that stage made, for a core to go on from in the GPU's place. It may be empty.
  virtual Buffer give_up_head_start() { return {}; }

  /// After its wave: warns or fails as decoding on a core would have.
  virtual void report_flaws(const ImageJob& job) const = 0;
  /// The file, with its image replaced by what the encoder that came with it has `coded`.
  [[nodiscard]] virtual Rope rewrite(Rope coded, ImageShape shape, bool has_changed,
                                     const ImageJob& job) const = 0;

  const DeviceCodec& codec;
  bool had_head_start = false;
};

/// One image's way out of device memory.
class DeviceEncoder {
 public:
  explicit DeviceEncoder(const DeviceCodec& its_codec) : codec(its_codec) {}
  virtual ~DeviceEncoder() = default;

  [[nodiscard]] virtual DeviceBytes bytes() const = 0;
  /// After its wave: makes room for the coded data, and says where that is to come from.
  virtual gpu::Download prepare_download() = 0;
  /// After that download.
  virtual Rope take_coded() = 0;

  const DeviceCodec& codec;
  std::size_t coded_size = 0;
};

/// One file on its way through the GPU; or, with `why_declined`, the reason that it is the CPU's to
/// judge.
struct DeviceImage {
  std::unique_ptr<DeviceDecoder> decoder{};
  std::unique_ptr<DeviceEncoder> encoder{};  ///< Null if the image is only measured.
  std::string why_declined{};

  /// In the place of a decoder: what a core has decoded, brightened and fitted to the encoder.
  std::optional<Picture> picture{};
  Brightener* brightener = nullptr;
  ImageShape shape{};  ///< As it is decoded.
  Delivery delivery{};
  bool needs_stages = false;  ///< It may need more than a histogram and a table.
  /// A fixed tone within one format goes from the decoder's stages straight to the encoder's.
  bool is_fused = false;
  bool must_be_opaque = false;

  // What the stages made of it.
  pixel::Surface surface{};
  std::uint8_t* spare = nullptr;  ///< For the result of a stage that does not work in place.
  bool is_decoded = false;
  kernels::ToneEffect effect{};

  [[nodiscard]] bool is_declined() const { return !why_declined.empty(); }
  [[nodiscard]] std::size_t head_start_bytes() const {
    return decoder && !is_decoded ? decoder->head_start_bytes() : 0;
  }
  [[nodiscard]] std::size_t coded_size() const { return encoder ? encoder->coded_size : 0; }
};

/// The seconds of a core that a codec would take over.
struct Saving {
  double seconds = 0;
  double decoding_share = 0;  ///< What is left of them without the encoding.
  double pixels = 0;          ///< 0 if the header is damaged.
  /// The GPU gains only with memory for several images at once: for each core, this many.
  double images_per_core = 0;
  double device_bytes = 0;
};

struct DeviceCodec {
  bool suits_one_file;  ///< Otherwise a core decodes a lone file sooner.
  bool (*can_write)(const ImageEncoding& encoding);
  /// Looks at a file's header.
  Saving (*estimate)(const ImageSource& file, bool is_only_file);
  double encoding_seconds_per_pixel;  ///< Of a core, for a new file.

  /// For a new file, of 8 bits. Null if the stages cannot take such an image.
  std::unique_ptr<DeviceEncoder> (*encoder_for)(ImageShape shape, const ImageEncoding& encoding);
  /// That file, from what the encoder has `coded` and all of the picture but its samples.
  Rope (*write_file)(const Picture& picture, Rope coded, const ImageJob& job);

  /// What a wave needs beside its images.
  std::size_t (*wave_overhead)(const gpu::CodecLane& lane);
  /// Takes a wave through one pass. The halves that the pass needs must be this codec's.
  void (*run)(std::span<DeviceImage* const> images, kernels::Phase pass, gpu::WaveMemory& memory);
};

}  // namespace cudakit
