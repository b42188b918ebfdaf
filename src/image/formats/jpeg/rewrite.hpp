// A JPEG file around an image that either device has coded.
#pragma once

#include "base/rope.hpp"
#include "image/formats/jpeg/segments.hpp"
#include "image/job.hpp"
#include "image/metadata/editing.hpp"

namespace cudakit::jpeg {

/// Whether it is to be coded anew even if no sample changes.
inline bool is_asked_to_recode(const ImageEncoding& encoding) {
  return encoding.quality || encoding.compression == Compression::small;
}

/// `coded` is everything after SOI, with no metadata. The file's metadata stays, and so does its
/// trailer, unless the job reshapes the image.
Rope rewrite(const Structure& file, Rope coded, const ImageJob& job);

Rope edit_metadata(Bytes bytes, const MetadataEdit& given, const ImageJob& job);

/// A new file, with the metadata of `picture`.
Rope write_picture(const Picture& picture, Rope coded, const ImageJob& job);

}  // namespace cudakit::jpeg
