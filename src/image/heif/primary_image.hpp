#pragma once

#include "image/heif/boxes.hpp"
#include "image/heif/libheif.hpp"
#include "image/job.hpp"

namespace cudakit::heif {

/// The image that a file shows, opened by libheif. It refers to the file's bytes.
class PrimaryImage {
 public:
  PrimaryImage(Bytes file, const Survey& survey);

  [[nodiscard]] heif_context* context() const { return context_.get(); }
  [[nodiscard]] const heif_image_handle* handle() const { return handle_.get(); }
  /// After cropping and turning.
  [[nodiscard]] ImageShape shape() const { return shape_; }
  [[nodiscard]] unsigned depth() const { return depth_; }

  /// Upright, with straight alpha, and scaled to 8 or 16 bits.
  [[nodiscard]] Pixels decode(const ImageJob& job) const;

 private:
  [[nodiscard]] Pixels decode_with_own_mirror(const ImageJob& job) const;
  [[nodiscard]] Pixels interleave(const heif_image* image) const;

  Bytes file_;
  Survey survey_;
  Owned<heif_context> context_;
  Owned<const heif_image_handle> handle_;
  ImageShape shape_{};
  unsigned depth_ = 8;
};

}  // namespace cudakit::heif
