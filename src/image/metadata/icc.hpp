// Reading and making ICC profiles, with Little CMS.
#pragma once

#include <string>

#include "base/buffer.hpp"
#include "image/metadata/colour_space.hpp"

namespace cudakit::icc {

/// Such a profile does not suit an image of three colours.
bool is_grey(Bytes profile);

/// The curve that the profile gives to greys. Null if viewers would ignore the profile, as damaged
/// or as not for grey or RGB.
LightFunction light_of(Bytes bytes);

/// Empty if no profile can say the same.
std::string profile_for(const ColourSpace& space, bool grey);

/// A profile with that curve: for grey, or with sRGB's primaries.
std::string profile_for(const LightFunction& light, bool grey);

}  // namespace cudakit::icc
