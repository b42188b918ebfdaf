// HEIF can name its colours by the codes of ITU-T H.273, where other formats need an ICC profile.
#pragma once

#include <libheif/heif.h>

#include <string>

namespace cudakit::heif {

/// Whether they mean sRGB, or nothing, and so need no profile.
bool is_srgb(const heif_color_profile_nclx& codes);

bool is_hdr(const heif_color_profile_nclx& codes);

/// Empty if no profile can say the same.
std::string profile_for(const heif_color_profile_nclx& codes, bool is_grey);

}  // namespace cudakit::heif
