#pragma once

#include "base/rope.hpp"
#include "image/formats/jpeg/decoder.hpp"

namespace cudakit::jpeg {

constexpr int default_quality = 95;
constexpr const char* loss_warning =
    "JPEG is encoded again, which loses a little quality each time";

/// Codes an image as its `source` was: the same quantisation, subsampling, colour space, kind of
/// scans and restart interval. With no source: JFIF, and no subsampling.
class Encoder : public Handle<jpeg_compress_struct> {
 public:
  Encoder(ImageShape shape, Decoder* source, const ImageEncoding& encoding);

  /// In units. A large image gets one even if its source had none, so that it can be coded in
  /// bands.
  [[nodiscard]] unsigned restart_interval() const { return state.restart_interval; }
  /// The rows in each band that could be coded apart; 0 if the image is better coded whole.
  [[nodiscard]] std::size_t band_rows() const { return band_rows_; }
  [[nodiscard]] std::size_t intervals_in_band() const { return intervals_in_band_; }

  /// Begins a file of that many rows, expected to be about `size` bytes.
  void start(std::size_t rows, std::size_t size);
  void write(const Pixels& pixels, std::size_t first, std::size_t count);
  /// The file, from SOI to EOI, with no metadata.
  Buffer finish();
  /// In place of those three: a sequential file from SOI up to its coded data, with the present
  /// tables.
  Buffer header();

 private:
  /// Collects libjpeg's output in a buffer that doubles.
  struct Destination : jpeg_destination_mgr {
    Buffer buffer;
  };

  void keep_divisors_in_range();
  void plan_bands();
  Buffer take_output();

  Destination destination_{};
  std::size_t band_rows_ = 0;
  std::size_t intervals_in_band_ = 0;
};

/// Everything after SOI, with no metadata. A large image is spread over the job's threads.
Rope encode(const Pixels& pixels, Decoder* source, const ImageJob& job);

Rope without_start_marker(Buffer file);

}  // namespace cudakit::jpeg
