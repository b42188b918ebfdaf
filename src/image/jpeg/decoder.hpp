#pragma once

#include "image/job.hpp"
#include "image/jpeg/libjpeg.hpp"

namespace cudakit::jpeg {

/// Reads an image's rows from the top down. Its state says how the image was coded.
class Decoder : public Handle<jpeg_decompress_struct> {
 public:
  /// Reads as far as the first scan.
  explicit Decoder(Bytes image);

  [[nodiscard]] ImageShape shape() const {
    return {state.image_width, state.image_height, static_cast<unsigned>(state.num_components)};
  }
  /// The first scan's.
  [[nodiscard]] unsigned restart_interval() const { return restart_interval_; }

  /// Fills `rows` with the next ones. After the image's last, it passes on libjpeg's warnings.
  void read(const Pixels& rows, const ImageJob& job);
  Pixels read_all(const ImageJob& job);

 private:
  void finish(const ImageJob& job);
  void check_skipped_bytes(const ImageJob& job) const;

  Bytes scans_;  ///< From the first one to the end of the image.
  unsigned restart_interval_ = 0;
};

}  // namespace cudakit::jpeg
