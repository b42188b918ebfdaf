#pragma once

#include "base/rope.hpp"
#include "image/formats/jpeg/decoder.hpp"

namespace cudakit::jpeg {

constexpr int default_quality = 95;

/// Codes an image as its `source` was: the same quantisation, subsampling, colour space, kind of
/// scans and restart interval. With no source: JFIF, and no subsampling.
class Encoder : public Handle<jpeg_compress_struct> {
 public:
  Encoder(ImageShape shape, Decoder* source, const ImageEncoding& encoding);

  [[nodiscard]] std::span<const jpeg_component_info> components() const {
    return {state.comp_info, static_cast<std::size_t>(state.num_components)};
  }
  [[nodiscard]] Frame frame() const {
    return describe_frame({state.image_width, state.image_height}, components());
  }
  /// In units. A large image gets one even if its source had none.
  [[nodiscard]] unsigned restart_interval() const { return state.restart_interval; }
  /// Whether it is to be one scan, with the standard's Huffman tables.
  [[nodiscard]] bool has_standard_scan() const {
    return state.optimize_coding == 0 && state.num_scans == 0 && state.arith_code == 0;
  }

  /// Has libjpeg begin a file that is expected to be about `size` bytes.
  void start(std::size_t size);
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
  void add_restarts_if_large();
  Buffer take_output();

  Destination destination_{};
};

/// Everything after SOI, with no metadata. It is spread over the job's threads.
Rope encode(const Pixels& pixels, Decoder* source, const ImageJob& job);

Rope without_start_marker(Buffer file);

}  // namespace cudakit::jpeg
