// PNG to and from other formats.
#pragma once

#include "image/formats/png/document.hpp"
#include "image/job.hpp"

namespace cudakit::png {

constexpr const char* beyond_palette_warning =
    "some pixels are not in its palette, and count as black";

Pixels expand_palette(const Pixels& indices, const Document& document, const ImageJob& job);
/// A palette or a colour key is expanded.
Pixels colours_of(const Frame& frame, const Document& document, const ImageJob& job);
/// The same of the first frame, with at least 8 bits.
Picture decode_picture(const Document& document, const ImageJob& job);
/// A new file, from its zlib stream and all of the picture but its samples.
Rope write_picture(const Picture& picture, Rope stream, const ImageJob& job);
Rope encode_picture(Picture picture, const ImageJob& job);

}  // namespace cudakit::png
