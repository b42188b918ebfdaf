// The small JPEG in an image's EXIF, which file managers show in its place.
#pragma once

#include "image/job.hpp"

namespace cudakit::jpeg {

/// The thumbnail gets the job's tone. All else stays where it is, and the result grows to at most
/// `room` bytes.
std::string with_thumbnail_brightened(std::string exif, std::size_t room, const ImageJob& job);

}  // namespace cudakit::jpeg
