// A PNG file's structure: which chunks say what, and in what order they may come.
#pragma once

#include <optional>
#include <vector>

#include "image/formats/png/chunks.hpp"
#include "image/formats/png/layout.hpp"
#include "image/job.hpp"
#include "image/pixels/animation.hpp"

namespace cudakit::png {

/// Fails unless the chunk is a sound IHDR.
Layout read_header(const Chunk& chunk);
bool is_paletted(const Chunk& header);

/// The image, or one frame of an animation.
struct Frame {
  Layout layout{};
  std::vector<std::size_t> chunks{};     ///< Its IDAT or fdAT chunks, as indices.
  Rope stream{};                         ///< The zlib stream in them.
  std::optional<Placement> placement{};  ///< Nothing for an image that is no part of an animation.
};

/// Views of a file, which must outlive it.
struct Document {
  std::vector<Chunk> chunks;
  Bytes trailer;             ///< Whatever follows IEND.
  bool has_palette = false;  ///< And its pixels are indices into it.
  std::vector<Frame> frames;
  /// The types of ancillary chunks with a wrong CRC. As in libpng, those are not among `chunks`.
  std::set<std::string_view> damaged;
  /// Flaws that cost no pixel, as sentences. The one about `damaged` comes first.
  std::vector<std::string> warnings;

  /// Checks everything but the essential chunks' CRCs and the streams' contents.
  explicit Document(Bytes file);

  [[nodiscard]] const Layout& layout() const { return frames[0].layout; }
  /// The data of the first chunk of that type.
  [[nodiscard]] std::optional<Bytes> find(std::string_view type) const;
};

/// The same file with other contents.
struct Changes {
  std::vector<Rope> streams{};  ///< One for each frame, or none.
  std::string_view type{};      ///< The chunk to give `data`, if any.
  std::string data{};
  /// Of streams that are whole frames in true colour, and need not be as the old ones were.
  std::optional<Layout> layout{};
  bool drops_transparency = false;
};

/// Brightens the EXIF thumbnail. Drops damaged chunks, and unknown ones that are unsafe to copy.
Rope rewrite(const Document& document, Changes changes, const ImageJob& job);

/// A new file. `extras` are whole chunks, to go before the image.
Rope write_document(const Layout& layout, Rope extras, Rope stream);

}  // namespace cudakit::png
