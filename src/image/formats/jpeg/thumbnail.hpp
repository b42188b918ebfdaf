// The small copy of an image in its metadata, which file managers show in its place.
#pragma once

#include "image/job.hpp"

namespace cudakit::jpeg {

/// The thumbnail gets the job's tone, and is turned with the image. All else stays where it is, and
/// the result grows to at most `room` bytes. `exif` may start with JPEG's name for it.
std::string with_thumbnail_brightened(std::string exif, std::size_t room, const ImageJob& job);

/// For a JPEG thumbnail that can neither move nor grow: a brighter one, padded to the same size.
std::string brightened_to_same_size(Bytes thumbnail, const ImageJob& job);

/// The same for the thumbnail among Photoshop's resources, if they have one.
std::string with_resource_brightened(Bytes resources, const ImageJob& job);

}  // namespace cudakit::jpeg
