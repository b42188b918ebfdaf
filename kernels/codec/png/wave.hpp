// The records that the host leaves for the PNG stages, and gets back.
#pragma once

#include "codec/deflate/piece.hpp"
#include "codec/stages.hpp"
#include "pixel/row_chunk.hpp"

namespace cudakit::png {

/// The stage at which an image joins. `pixels` come from the host, in rows with no padding.
enum class Entry : std::uint8_t { stream, filtered, pixels, surface };

using pixel::chunk_bytes;
using pixel::RowChunk;

constexpr unsigned deflate_teams_resident = 3;

struct ImageTask {
  Entry entry;
  bool continues;  ///< A band of a larger image, whose row above is not here.
  bool is_last;    ///< It ends the deflate stream.
  unsigned height;
  unsigned row_bytes;
  unsigned pitch;  ///< Between rows of `pixels`.
  unsigned channels;
  unsigned sample_bytes;
  unsigned first_row;  ///< Among the wave's.
  unsigned first_piece;
  kernels::ImageTone tone;  ///< It has a table only in a fused pass.

  // Each stage writes over what the one before the last has finished with.
  ByteStream stream;
  std::uint8_t* filtered;  ///< Inflated rows; then filtered anew; at last, the result.
  std::uint8_t* pixels;    ///< The inflater's list; brightened rows; then compressed pieces.

  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned pixel_bytes() const { return channels * sample_bytes; }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned filtered_size() const {
    return height * (row_bytes + 1);
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned pieces() const {
    return (filtered_size() + deflate::piece_size - 1) / deflate::piece_size;
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE ByteStream filtered_stream() const {
    return {reinterpret_cast<const std::uint32_t*>(filtered), filtered_size()};
  }
};

/// All zeros at the start.
struct ImageOutcome {
  unsigned declined;  ///< The stream is damaged, or unsuited: it is for the CPU to say.
  bool has_surplus;   ///< Bytes follow the stream.
  kernels::ToneEffect effect;
  unsigned size;  ///< Of the raw deflate data.
  std::uint32_t adler;

  [[nodiscard]] bool is_sound() const { return declined == 0; }
};

struct Wave {
  static constexpr const char* codec = "png";

  const ImageTask* tasks;
  ImageOutcome* outcomes;
  deflate::CompressedPiece* compressed;
  deflate::Cells* scratch;  ///< One for each compressing team.
  unsigned* next_piece;
  unsigned images;
  unsigned rows;
  unsigned pieces;
  unsigned teams;
  kernels::Phase pass;

  /// The image that holds the wave's row or piece `index`, as `first` says.
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned image_of(unsigned index,
                                                      unsigned ImageTask::* first) const {
    return count_leading(images, [&](unsigned k) { return tasks[k].*first <= index; }) - 1;
  }
};

}  // namespace cudakit::png
