// What the tags of an image's directory are for.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cudakit::tiff {

constexpr unsigned photoshop_layers_tag = 37724;
constexpr unsigned no_data_tag = 42113;  // GDAL's.

/// Its value is the places or the sizes of pixel data in the file.
bool locates_data(unsigned tag);
/// It says how one file stores its pixels, and so means nothing in another.
bool describes_storage(unsigned tag);
/// Whose it is, if its value holds offsets in a private layout; else empty.
std::string_view owner_of_hidden_offsets(unsigned tag);
/// EXIF has it in its first directory.
bool belongs_in_exif(unsigned tag);

/// For a message, as in "XMP, tag 269". Each name is given once.
std::string name_tags(const std::vector<unsigned>& tags);

}  // namespace cudakit::tiff
