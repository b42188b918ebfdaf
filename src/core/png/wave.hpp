// A wave is the images that go through the GPU's PNG codec together, each stage in one launch.
// These are the records that the host leaves for the kernels, and gets back.
#pragma once

#include "core/deflate/piece.hpp"
#include "core/tone.hpp"

namespace cudakit::png {

/// The stage at which an image joins.
enum class Entry : std::uint8_t { stream, filtered, pixels };

/// Rows are unfiltered this many bytes at a time: whole pixels, of any size.
constexpr unsigned chunk_bytes = 24;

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
  const void* table;
  KeptRange kept;

  // Each stage writes over what the one before the last has finished with.
  Words stream;
  std::uint8_t* filtered;  ///< Inflated rows; then filtered anew; at last, the result.
  std::uint8_t* pixels;    ///< The inflater's list; brightened rows; then compressed pieces.

  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned pixel_bytes() const { return channels * sample_bytes; }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned filtered_size() const {
    return height * (row_bytes + 1);
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned pieces() const {
    return (filtered_size() + deflate::piece_size - 1) / deflate::piece_size;
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE Words filtered_words() const {
    return {reinterpret_cast<const std::uint32_t*>(filtered), filtered_size()};
  }
};

/// All zeros at the start.
struct ImageOutcome {
  unsigned declined;  ///< The stream is damaged, or unsuited: it is for the CPU to say.
  unsigned clipped;
  unsigned size;  ///< Of the raw deflate data.
  std::uint32_t adler;
};

struct Wave {
  const ImageTask* tasks;
  ImageOutcome* outcomes;
  deflate::CompressedPiece* compressed;
  deflate::Cells* scratch;  ///< One for each compressing team.
  unsigned* next_piece;
  unsigned images;
  unsigned rows;
  unsigned pieces;
  unsigned teams;

  /// The image that holds the wave's row or piece `index`, as `first` says.
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned image_of(unsigned index,
                                                      unsigned ImageTask::* first) const {
    unsigned low = 0;
    for (unsigned high = images; high - low > 1;) {
      const unsigned middle = (low + high) / 2;
      (tasks[middle].*first <= index ? low : high) = middle;
    }
    return low;
  }
};

}  // namespace cudakit::png
