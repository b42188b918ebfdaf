#pragma once

#include "image/formats/heif/boxes.hpp"
#include "image/formats/heif/libheif.hpp"
#include "image/job.hpp"

namespace cudakit::heif {

/// One item of a file, opened by libheif: neither cropped nor turned, and with no alpha.
class CodedImage {
 public:
  CodedImage(const Container& container, ItemId item);

  /// Of one channel or three.
  [[nodiscard]] ImageShape shape() const { return shape_; }
  [[nodiscard]] unsigned depth() const { return depth_; }
  /// The first block; empty if it has none.
  [[nodiscard]] std::string exif() const;
  /// From its `colr` box, or from that of its tiles.
  [[nodiscard]] std::optional<ColourSpace> colour_space() const;

  /// Scaled to the full range of `depth` bits.
  [[nodiscard]] Pixels decode(unsigned depth, const ImageJob& job) const;
  /// The same, for an item that holds alpha: one channel, whatever the stream has.
  [[nodiscard]] Pixels decode_alpha(unsigned depth, const ImageJob& job) const;

 private:
  [[nodiscard]] Owned<const heif_image> planes(bool as_rgb, int threads) const;
  [[nodiscard]] bool has_full_range(const heif_image* decoded) const;
  [[nodiscard]] Pixels decode_grey(unsigned depth, const ImageJob& job, bool is_alpha) const;

  const Container& container_;
  ItemId item_;
  Buffer file_;
  Owned<heif_context> context_;
  Owned<const heif_image_handle> handle_;
  ImageShape shape_{};
  unsigned depth_ = 8;
};

}  // namespace cudakit::heif
