// --exposure takes samples for sRGB. Whether a file says otherwise.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.hpp"
#include "cudakit/image.hpp"
#include "image/metadata.hpp"

namespace cudakit {

// Each gives a clause for `Metadata::other_curve`: empty for a curve like sRGB's, or for none.
std::string other_curve_of_gamma(std::string_view source, double gamma);
/// `transfer` is a number of ITU-T H.273.
std::string other_curve_of_code(std::string_view source, unsigned transfer);
std::string other_curve_of_profile(Bytes icc_profile);

/// Such a profile does not suit an image of three colours.
bool is_grey_profile(Bytes icc_profile);

std::optional<std::string> exposure_warning(const Metadata& metadata, const Adjustment& adjustment);

}  // namespace cudakit
