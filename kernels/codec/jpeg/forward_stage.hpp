// A team for each tile takes its pixels to YCbCr, into shared memory. Then a thread for each block
// transforms and quantises it. The pixels are the surface's. In a fused pass they come from the
// decoder's planes instead, through the tone, and RGB never goes to device memory.
#pragma once

#include "block/team.hpp"
#include "codec/jpeg/colour.hpp"
#include "codec/jpeg/dct.hpp"

namespace cudakit::jpeg {

template <bool IsFused>
class ForwardStage {
 public:
  static constexpr const char* name = IsFused ? "tone-dct" : "dct";
  static constexpr kernels::Phase phase = IsFused ? kernels::fusing : kernels::loading_pixels;
  static constexpr unsigned threads = tile_blocks;
  static constexpr unsigned resident = 5;
  static unsigned teams(const Wave& wave) { return wave.tiles; }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned number) {
    const Tile tile = wave.tile(number);
    if (tile.outcome.verdict != 0) return;
    const ImageTask& task = tile.task;
    prepare(team, tile);
    with_sampling(task, [&]<unsigned Channels, unsigned Across, unsigned Down>(
                            Sampling<Channels, Across, Down>) {
      fill_tile<Channels, Across, Down>(team, tile);
    });
    team.range(tile.units * task.slots, [&](unsigned k) {
      transform(task, k / task.slots, k % task.slots,
                task.blocks[tile.first_unit * task.slots + k]);
    });
  }

 private:
  struct Place {
    unsigned x;
    unsigned y;
  };

  /// Division by eight times a step, as a multiplication. It is exact below 2^16.
  struct alignas(8) Divisor {
    unsigned half;
    unsigned reciprocal;
  };

  /// How a component's samples lie in a unit's blocks.
  struct Slots {
    unsigned first;
    unsigned across;
  };

  template <class Team>
  CUDAKIT_HOST_DEVICE void prepare(const Team& team, const Tile& tile) {
    const ImageTask& task = tile.task;
    team.each([&](unsigned thread) {
      for (unsigned k = thread; k < task.component_count * block_samples; k += threads) {
        const unsigned divisor = 8U * task.new_steps[k / block_samples][k % block_samples];
        divisors_[k / block_samples][k % block_samples] = {divisor / 2, ~0U / divisor + 1};
      }
      for (unsigned k = thread; IsFused && k < sizeof table_; k += threads)
        table_[k] = static_cast<const std::uint8_t*>(task.tone.table)[k];
      const unsigned unit = tile.first_unit + thread;
      corners_[thread] = {unit % task.units_across * task.components[0].across * block_side,
                          unit / task.units_across * task.components[0].down * block_side};
    });
  }

  template <unsigned Channels, unsigned Across, unsigned Down, class Team>
  CUDAKIT_HOST_DEVICE void fill_tile(const Team& team, const Tile& tile) {
    const ImageTask& task = tile.task;
    Plane planes[Channels];
    Slots slots[Channels];
    CUDAKIT_UNROLL
    for (unsigned c = 0; c < Channels; ++c) {
      const Component& component = task.components[c];
      planes[c] = Plane::of(component);
      slots[c] = {component.first_slot, component.across};
    }
    const kernels::ImageTone tone{table_, task.tone.kept};
    const pixel::Surface surface = task.surface;
    const unsigned unit_slots = task.slots;
    // A unit is 4 or 8 squares each way.
    const unsigned across_bits = 1 + task.components[0].across;
    const unsigned down_bits = 1 + task.components[0].down;
    const unsigned squares = tile.units << (across_bits + down_bits);

    typename Team::template Private<kernels::ToneEffect> effects{};
    team.each([&](unsigned thread) {
      for (unsigned k = thread; k < squares; k += threads) {
        const unsigned unit = k >> (across_bits + down_bits);
        const Place within{2 * (k & ((1U << across_bits) - 1)),
                           2 * (k >> across_bits & ((1U << down_bits) - 1))};
        const Place place{corners_[unit].x + within.x, corners_[unit].y + within.y};
        Square square[Channels];
        // To the right of the image its last column repeats. Below it, its last square does.
        const Place real{lesser(place.x, (planes[0].width - 1) & ~1U),
                         lesser(place.y, (planes[0].height - 1) & ~1U)};
        if constexpr (IsFused) {
          tone_square<Channels, Across, Down>(planes, place, real, tone, effects[thread], square);
        } else {
          load_square<Channels>(surface, place.x, real.y, square);
        }
        const bool is_below = place.y >= planes[0].height;
        put<1, 1>(square[0], is_below, unit * unit_slots, slots[0], within);
        CUDAKIT_UNROLL
        for (unsigned c = 1; c < Channels; ++c)
          put<Across, Down>(square[c], is_below, unit * unit_slots, slots[c], within);
      }
    });
    if (IsFused) kernels::add_effects(team, effects, tile.outcome.effect);
  }

  /// The surface may have alpha too.
  template <unsigned Channels>
  CUDAKIT_HOST_DEVICE static void load_square(const pixel::Surface& surface, unsigned x, unsigned y,
                                              Square* square) {
    CUDAKIT_UNROLL
    for (unsigned k = 0; k < 4; ++k) {
      const std::uint8_t* const samples = surface.pixel(
          lesser(x + k % 2, surface.shape.width - 1), lesser(y + k / 2, surface.shape.height - 1));
      Colour colour{};
      CUDAKIT_UNROLL
      for (unsigned c = 0; c < Channels; ++c) colour.of[c] = samples[c];
      if (Channels > 1) colour = to_ycbcr(colour);
      CUDAKIT_UNROLL
      for (unsigned c = 0; c < Channels; ++c) square[c].at[k / 2][k % 2] = colour.of[c];
    }
  }

  template <unsigned Channels, unsigned Across, unsigned Down>
  CUDAKIT_HOST_DEVICE static void tone_square(const Plane* planes, Place place, Place real,
                                              const kernels::ImageTone& tone,
                                              kernels::ToneEffect& effect, Square* square) {
    const unsigned width = planes[0].width;
    const unsigned height = planes[0].height;
    upsample_all<Channels, Across, Down>(planes, real.x, real.y, square);
    CUDAKIT_UNROLL
    for (unsigned k = 0; k < 4; ++k) {
      const bool counts = place.x + k % 2 < width && place.y + k / 2 < height;
      Colour colour = colour_in<Channels>(square, k);
      CUDAKIT_UNROLL
      for (unsigned c = 0; c < Channels; ++c) {
        colour.of[c] = static_cast<int>(
            tone.apply<std::uint8_t>(static_cast<unsigned>(colour.of[c]), counts, effect));
      }
      if (Channels > 1) colour = to_ycbcr(colour);
      CUDAKIT_UNROLL
      for (unsigned c = 0; c < Channels; ++c) square[c].at[k / 2][k % 2] = colour.of[c];
    }
    if (place.x + 1 < width && place.y + 1 < height) return;
    CUDAKIT_UNROLL
    for (unsigned c = 0; c < Channels; ++c)
      repeat_edges(square[c], real.x + 1 == width, place.x > real.x, real.y + 1 == height);
  }

  CUDAKIT_HOST_DEVICE static void repeat_edges(Square& square, bool lacks_right, bool is_beyond,
                                               bool lacks_bottom) {
    CUDAKIT_UNROLL
    for (auto& row : square.at) {
      if (lacks_right) row[1] = row[0];
      if (is_beyond) row[0] = row[1];
    }
    if (!lacks_bottom) return;
    square.at[1][0] = square.at[0][0];
    square.at[1][1] = square.at[0][1];
  }

  /// Below the image, what repeats is the last row of samples, after downsampling.
  template <unsigned Across, unsigned Down>
  CUDAKIT_HOST_DEVICE void put(Square square, bool is_below, unsigned first_block, Slots slots,
                               Place within) {
    if (Down == 1 && is_below) {
      square.at[0][0] = square.at[1][0];
      square.at[0][1] = square.at[1][1];
    }
    const unsigned x = within.x / Across;
    const unsigned y = within.y / Down;
    const unsigned block =
        first_block + slots.first + y / block_side * slots.across + x / block_side;
    auto* to = reinterpret_cast<std::uint8_t*>(samples_[block]) + y % block_side * block_side +
               x % block_side;
    CUDAKIT_UNROLL
    for (unsigned dy = 0; dy < 2 / Down; ++dy) {
      CUDAKIT_UNROLL
      for (unsigned dx = 0; dx < 2 / Across; ++dx) {
        to[dy * block_side + dx] =
            static_cast<std::uint8_t>(downsample<Across, Down>(square, within.x, dx, dy));
      }
    }
  }

  /// A block that lies wholly outside the image has only the DC of the one before.
  CUDAKIT_HOST_DEVICE void transform(const ImageTask& task, unsigned unit, unsigned slot,
                                     Block& out) const {
    const unsigned c = task.component_of(slot);
    const unsigned source = last_inside(task, c, corners_[unit], slot);
    Matrix values;
    CUDAKIT_UNROLL
    for (unsigned k = 0; k < block_samples; ++k) {
      values[k] =
          static_cast<int>(samples_[unit * task.slots + source][k / 4] >> k % 4 * 8 & 0xff) -
          middle_sample;
    }
    forward_dct(values);
    CUDAKIT_UNROLL
    for (unsigned g = 0; g < block_samples / 8; ++g) {
      Block::Group group{};
      CUDAKIT_UNROLL
      for (unsigned k = 0; k < 8; ++k) {
        const unsigned at = unzigzag(8 * g + k);
        group.pairs[k / 2] |= quantise(values[at], divisors_[c][at]) << k % 2 * 16;
      }
      if (source != slot) group = {{g == 0 ? group.pairs[0] & 0xffff : 0, 0, 0, 0}};
      out.groups[g] = group;
    }
  }

  CUDAKIT_HOST_DEVICE static unsigned last_inside(const ImageTask& task, unsigned c, Place corner,
                                                  unsigned slot) {
    const Component& component = task.components[c];
    const unsigned x = corner.x * component.across >> (task.components[0].across - 1);
    const unsigned y = corner.y * component.down >> (task.components[0].down - 1);
    const unsigned columns = x + block_side < component.width ? component.across : 1;
    const unsigned rows = y + block_side < component.height ? component.down : 1;
    const unsigned own = slot - component.first_slot;
    const unsigned row = own >> (component.across - 1);
    return component.first_slot +
           (row < rows ? row * component.across + lesser(own & (component.across - 1), columns - 1)
                       : columns - 1);
  }

  /// To the nearest, and halves away from zero; as 16 bits.
  CUDAKIT_HOST_DEVICE static unsigned quantise(int value, Divisor divisor) {
    const auto magnitude = static_cast<unsigned>(value < 0 ? -value : value);
    const auto steps =
        static_cast<unsigned>(std::uint64_t{magnitude + divisor.half} * divisor.reciprocal >> 32);
    return (value < 0 ? 0 - steps : steps) & 0xffff;
  }

  /// With a word to spare, so that the threads' blocks start in different banks.
  std::uint32_t samples_[tile_blocks][block_samples / 4 + 1];
  Divisor divisors_[most_components][block_samples + 1];
  Place corners_[tile_blocks];
  std::uint8_t table_[256];
};

}  // namespace cudakit::jpeg
