// A thread for each block turns its coefficients into samples of its component's plane.
#pragma once

#include "block/team.hpp"
#include "codec/jpeg/colour.hpp"
#include "codec/jpeg/dct.hpp"

namespace cudakit::jpeg {

class InverseStage {
 public:
  static constexpr const char* name = "idct";
  static constexpr kernels::Phase phase = kernels::decoding;
  static constexpr unsigned threads = tile_blocks;
  static constexpr unsigned resident = 4;
  static unsigned teams(const Wave& wave) { return wave.tiles; }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned number) {
    const Tile tile = wave.tile(number);
    const ImageTask& task = tile.task;
    // Other teams may raise the verdict meanwhile, but not to one of these.
    const auto verdict = static_cast<Verdict>(tile.outcome.verdict);
    if (verdict == Verdict::irregular || verdict == Verdict::slow_to_decode) return;
    team.range(task.component_count * block_samples, [&](unsigned k) {
      steps_[k / block_samples][k % block_samples] =
          task.old_steps[k / block_samples][k % block_samples];
    });
    // Neighbouring threads take the same slot of neighbouring units, so their stores lie close.
    team.range(tile.units * task.slots, [&](unsigned k) {
      if (!transform(task, tile.first_unit + k % tile.units, k / tile.units))
        atomic_max(tile.outcome.verdict, static_cast<unsigned>(Verdict::out_of_range));
    });
  }

 private:
  [[nodiscard]] CUDAKIT_HOST_DEVICE bool transform(const ImageTask& task, unsigned unit,
                                                   unsigned slot) const {
    const unsigned c = task.component_of(slot);
    const Component& component = task.components[c];
    const unsigned block = unit * task.slots + slot;
    unsigned dc = task.block_numbers[block];
    if (const unsigned restart = unit - unit % task.old_interval; restart > 0)
      dc -= task.block_numbers[(restart - 1) * task.slots + component.first_slot +
                               component.slots() - 1];

    Matrix values;
    CUDAKIT_UNROLL
    for (unsigned g = 0; g < block_samples / 8; ++g) {
      const Block::Group group = task.blocks[block].groups[g];
      CUDAKIT_UNROLL
      for (unsigned k = 0; k < 8; ++k) {
        const unsigned at = unzigzag(8 * g + k);
        values[at] = (at == 0 ? static_cast<std::int16_t>(dc) : group[k]) * steps_[c][at];
      }
    }
    if (!inverse_dct(values)) return false;

    const unsigned own = slot - component.first_slot;
    const unsigned x =
        (unit % task.units_across * component.across + own % component.across) * block_side;
    const unsigned y =
        (unit / task.units_across * component.down + own / component.across) * block_side;
    const unsigned pitch = component.pitch;
    std::uint8_t* const corner = component.plane + y * pitch + x;
    CUDAKIT_UNROLL
    for (unsigned row = 0; row < block_side; ++row) {
      std::uint64_t bytes = 0;
      CUDAKIT_UNROLL
      for (unsigned k = 0; k < block_side; ++k) {
        bytes |=
            static_cast<std::uint64_t>(clamp_sample(values[block_side * row + k] + middle_sample))
            << 8 * k;
      }
      store_eight_bytes(corner + row * pitch, bytes);
    }
    return true;
  }

  int steps_[most_components][block_samples + 1];  ///< Each component's in other banks.
};

}  // namespace cudakit::jpeg
