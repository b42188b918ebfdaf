#pragma once

#include "image/formats/jpeg/scan_reader.hpp"
#include "image/job.hpp"

namespace cudakit::jpeg {

/// Reads an image's rows from the top down. Its state says how the image was coded.
class Decoder : public Handle<jpeg_decompress_struct> {
 public:
  /// Reads as far as the first scan. `by_libjpeg_alone` changes only the speed.
  explicit Decoder(Bytes image, bool by_libjpeg_alone = false);

  [[nodiscard]] ImageShape shape() const {
    return {state.image_width, state.image_height, static_cast<unsigned>(state.num_components)};
  }
  [[nodiscard]] std::span<const jpeg_component_info> components() const {
    return {state.comp_info, shape().channels};
  }
  /// The first scan's.
  [[nodiscard]] unsigned restart_interval() const { return restart_interval_; }

  /// Fills the rows from `to` on with the next `count`. After the image's last, it passes on
  /// libjpeg's warnings.
  void read(const Pixels& rows, std::uint32_t to, std::uint32_t count, const ImageJob& job);
  Pixels read_all(const ImageJob& job);

  /// False once it is clear that only libjpeg can read the image.
  bool can_read_bands();
  /// In place of read(), on the job's threads. If it returns false, the bands count for nothing,
  /// and read() must start from the top.
  bool read_bands(const ImageJob& job, const std::function<void(Band&)>& visit);

 private:
  void read_rows(const Pixels& rows, std::uint32_t to, std::uint32_t count);
  void finish(const ImageJob& job);
  void report_flaws(std::size_t stray_bytes, const ImageJob& job);

  bool by_libjpeg_alone_;
  bool has_started_ = false;
  std::unique_ptr<ScanReader> scan_reader_;
  std::optional<Band> band_;
  std::uint32_t rows_read_ = 0;
  Bytes scans_;  ///< From the first one to the end of the image.
  unsigned restart_interval_ = 0;
};

/// The verdict, for either device, on the `count` bytes after the last block of a sequential image.
/// `scan` runs to the end of the image.
void report_stray_bytes(Bytes scan, std::size_t count, const ImageJob& job);

}  // namespace cudakit::jpeg
