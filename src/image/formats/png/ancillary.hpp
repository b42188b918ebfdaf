// The chunks that an image can be shown without: which are known, and what they say.
#pragma once

#include <string>
#include <vector>

#include "image/formats/png/document.hpp"
#include "image/metadata/editing.hpp"
#include "image/metadata/metadata.hpp"

namespace cudakit::png {

/// Such a chunk may depend on the image data, in a way that only its maker knows.
bool is_unknown_and_unsafe_to_copy(std::string_view type);

/// A sentence for each type of known chunk that is repeated, misplaced or of a wrong length.
std::vector<std::string> find_ancillary_flaws(const Document& document);

Metadata read_metadata(const Document& document);
Rope edit_metadata(Bytes file, const MetadataEdit& edit, const ImageJob& job);

}  // namespace cudakit::png
