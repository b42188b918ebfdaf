// Which kinds of TIFF can be brightened faithfully. The others are refused by name.
#pragma once

#include "image/formats/tiff/page.hpp"

namespace cudakit::tiff {

/// Whether that tag belongs to a camera's raw file.
bool marks_raw_file(unsigned tag);

/// A raw file begins with an ordinary preview, so ask of every directory before reading any page.
void refuse_raw_file(const Directory& directory, Bytes file);

/// Some stacks have a directory for the first image only.
void refuse_hidden_stack(const Directory& first, std::size_t pages);

void refuse_other_kinds(const Page& page);

/// The most bytes that one byte can decode to. Fails for a compression that is not supported.
double largest_expansion(unsigned compression);

}  // namespace cudakit::tiff
