// The stages in which each pixel of the result comes from one pixel of the source.
#pragma once

#include "pixel/tile.hpp"
#include "pixel/tone_table.hpp"

namespace cudakit::pixel {

/// For a stage whose team shares nothing.
template <int Width, int Height>
struct NoMemory {
  static constexpr int width = Width;
  static constexpr int height = Height;
};

/// Lays an image over a colour. It mixes the samples and not their light, as browsers do.
struct Flatten {
  static constexpr const char* name = "flatten";
  static constexpr bool works_in_place = false;

  struct Settings {
    unsigned background[3];
  };
  template <class Team>
  using Memory = NoMemory<256, 8>;

  static bool plan(const Edit& edit, Step& step);
  static std::string check(const Edit& edit, const Pixels& in, const Pixels& out);

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(Team team, Memory<Team>& /*memory*/, const Task& task,
                                      Tile tile) {
    with_format(task.in, [&](auto sample, auto channels) {
      using Sample = decltype(sample);
      constexpr int count = decltype(channels)::value;
      if constexpr (has_alpha(count)) {
        task.out.shape.channels == 1 ? mix<Sample, count, 1>(team, task, tile)
                                     : mix<Sample, count, 3>(team, task, tile);
      }
    });
  }

 private:
  template <class Sample, int From, int To, class Team>
  CUDAKIT_HOST_DEVICE static void mix(Team team, const Task& task, Tile tile) {
    constexpr unsigned max = (1U << 8 * sizeof(Sample)) - 1;
    const auto settings = task.settings<Settings>();
    const View in = task.in.from(tile.x, tile.y);
    const View out = task.out.from(tile.x, tile.y);
    team.template area<Memory<Team>::width>(tile.width, tile.height, [=](int x, int y) {
      const Sample* pixel = in.row<Sample>(y) + x * From;
      const unsigned alpha = pixel[From - 1];
      CUDAKIT_UNROLL
      for (int c = 0; c < To; ++c) {
        const unsigned mixed =
            pixel[c % (From - 1)] * alpha + settings.background[c] * (max - alpha);
        out.row<Sample>(y)[x * To + c] = static_cast<Sample>((mixed + max / 2) / max);
      }
    });
  }
};

/// Copies to each pixel of a tile the source's pixel at `find(x, y)`.
template <int Width, class Team, class Find>
CUDAKIT_HOST_DEVICE void copy_pixels(Team team, const Task& task, Tile tile, Find find) {
  const View out = task.out.from(tile.x, tile.y);
  with_format(out, [&](auto sample, auto channels) {
    using Sample = decltype(sample);
    constexpr int count = decltype(channels)::value;
    team.template area<Width>(tile.width, tile.height, [=](int x, int y) {
      const auto* pixel = find(tile.x + x, tile.y + y).template row<Sample>(0);
      CUDAKIT_UNROLL
      for (int c = 0; c < count; ++c) out.row<Sample>(y)[x * count + c] = pixel[c];
    });
  });
}

/// Turns or mirrors an image. Square tiles keep both the rows read and those written in the cache.
struct Turn {
  static constexpr const char* name = "turn";
  static constexpr bool works_in_place = false;

  struct Settings {
    bool transposed;
    bool from_right;
    bool from_bottom;
  };
  template <class Team>
  using Memory = NoMemory<32, 32>;

  static bool plan(const Edit& edit, Step& step);
  static std::string check(const Edit& edit, const Pixels& in, const Pixels& out);

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(Team team, Memory<Team>& /*memory*/, const Task& task,
                                      Tile tile) {
    const auto settings = task.settings<Settings>();
    const View in = task.in;
    copy_pixels<Memory<Team>::width>(team, task, tile, [=](unsigned x, unsigned y) {
      const unsigned column = settings.transposed ? y : x;
      const unsigned row = settings.transposed ? x : y;
      return in.from(settings.from_right ? in.shape.width - 1 - column : column,
                     settings.from_bottom ? in.shape.height - 1 - row : row);
    });
  }
};

/// Samples an image for the host to choose from. The image is cut into cells, and each gives a
/// square of four pixels. A square's place in its cell is scattered, so that no pattern in the
/// image lines up with it. Its pixels are two apart, since cameras smear noise over the nearest
/// ones.
struct Miniature {
  static constexpr const char* name = "miniature";
  static constexpr bool works_in_place = false;

  template <class Team>
  using Memory = NoMemory<256, 4>;

  static bool plan(const Edit& edit, Step& step);
  static std::string check(const Edit& edit, const Pixels& in, const Pixels& out);

  CUDAKIT_HOST_DEVICE static unsigned scatter(unsigned seed) {
    seed = (seed ^ seed >> 15) * 0x2c1b3c6dU;
    seed = (seed ^ seed >> 12) * 0x297a2d39U;
    return seed ^ seed >> 15;
  }

  /// The source's column or row for the miniature's `k`, of `size`.
  CUDAKIT_HOST_DEVICE static unsigned source_of(unsigned k, unsigned size, unsigned length,
                                                unsigned offset) {
    const unsigned place = k / 2 * 256 + offset % 256;
    const unsigned places = size / 2 * 256;
    const unsigned first = length / places * place + length % places * place / places;
    if (k % 2 == 0) return first;
    return first + 2 < length ? first + 2 : first - lesser(first, 2);
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(Team team, Memory<Team>& /*memory*/, const Task& task,
                                      Tile tile) {
    const View in = task.in;
    const ImageShape size = task.out.shape;
    copy_pixels<Memory<Team>::width>(team, task, tile, [=](unsigned x, unsigned y) {
      const unsigned offsets = scatter(y / 2 * size.width + x / 2 + 1);
      return in.from(source_of(x, size.width, in.shape.width, offsets),
                     source_of(y, size.height, in.shape.height, offsets >> 8));
    });
  }
};

}  // namespace cudakit::pixel
