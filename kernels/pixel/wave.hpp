// The records that the host leaves for the stages between a decoder and an encoder.
#pragma once

#include "codec/stages.hpp"
#include "pixel/row_chunk.hpp"
#include "pixel/tile.hpp"
#include "pixel/tone_table.hpp"

namespace cudakit::pixel {

/// A histogram has 256 counters for each colour. A grey image uses the first 256.
constexpr unsigned histogram_counters = 3 * 256;
constexpr unsigned tile_chunks = 2048;

struct ImageTask {
  Surface surface;
  unsigned first_tile;  ///< Among the wave's.
  kernels::ImageTone tone;

  [[nodiscard]] unsigned tiles() const {
    return (surface.chunks() + tile_chunks - 1) / tile_chunks;
  }
};

/// All zeros at the start.
struct ImageOutcome {
  kernels::ToneEffect effect;
  unsigned has_transparency;
};

/// The chunks of one image that one team takes.
struct Share {
  unsigned image;
  ImageTask task;
  unsigned first;
  unsigned count;

  [[nodiscard]] CUDAKIT_HOST_DEVICE RowChunk& chunk(unsigned k) const {
    return reinterpret_cast<RowChunk*>(task.surface.samples)[first + k];
  }
  /// From the chunk's start to the end of its row.
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned valid_bytes(unsigned k) const {
    return task.surface.row_bytes() - (first + k) % task.surface.chunks_in_row() * chunk_bytes;
  }
};

struct Wave {
  static constexpr const char* codec = "pixel";

  const ImageTask* tasks;
  ImageOutcome* outcomes;
  unsigned* histograms;  ///< Of each image. Zeros at the start.
  unsigned images;
  unsigned tiles;
  kernels::Phase pass;

  [[nodiscard]] CUDAKIT_HOST_DEVICE Share tile(unsigned number) const {
    const unsigned image =
        count_leading(images, [&](unsigned k) { return tasks[k].first_tile <= number; }) - 1;
    const ImageTask& task = tasks[image];
    const unsigned first = (number - task.first_tile) * tile_chunks;
    return {image, task, first, lesser(tile_chunks, task.surface.chunks() - first)};
  }
};

/// One pixel stage over several images, with a block for each tile.
struct TileWave {
  static constexpr const char* codec = "tile";

  const Task* tasks;
  const unsigned* first_tiles;  ///< Of each image, among the wave's.
  unsigned images;
  unsigned tiles;
  unsigned stage;
};

}  // namespace cudakit::pixel
