// Stages 4 and 5: teams compress the pieces, then move each image's pieces together.
#pragma once

#include "codec/deflate/deflater.hpp"
#include "codec/png/wave.hpp"

namespace cudakit::png {

/// Where an image's piece `index` is first written.
CUDAKIT_HOST_DEVICE inline std::uint8_t* piece_slot(const ImageTask& task, unsigned index) {
  return task.pixels + index * (deflate::piece_size + deflate::piece_slack);
}

class DeflateStage {
 public:
  static constexpr const char* name = "deflate";
  static constexpr kernels::Phase phase = kernels::encoding;
  static constexpr unsigned threads = deflate::Deflater::threads;
  static constexpr unsigned resident = deflate_teams_resident;
  /// Fewer than there are pieces, because each needs its scratch.
  static unsigned teams(const Wave& wave) { return wave.teams; }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned number) {
    for (unsigned index = 0; (index = claim(team, wave)) < wave.pieces;) {
      const unsigned image = wave.image_of(index, &ImageTask::first_piece);
      if (wave.outcomes[image].declined != 0) continue;
      const ImageTask& task = wave.tasks[image];
      const unsigned first = (index - task.first_piece) * deflate::piece_size;
      const unsigned end = lesser(first + deflate::piece_size, task.filtered_size());
      const deflate::Piece piece{task.filtered_stream(),
                                 first,
                                 end,
                                 task.pixel_bytes(),
                                 task.row_bytes + 1,
                                 task.is_last && end == task.filtered_size()};
      const deflate::CompressedPiece result =
          deflater_.run(team, piece, wave.scratch[number],
                        reinterpret_cast<unsigned*>(piece_slot(task, index - task.first_piece)));
      team.alone([&] { wave.compressed[index] = result; });
    }
  }

 private:
  /// Teams start at different times, as other waves make room, so the shares are not fixed.
  template <class Team>
  CUDAKIT_HOST_DEVICE unsigned claim(const Team& team, const Wave& wave) {
    team.alone([&] { claimed_ = atomic_add(*wave.next_piece, 1); });
    return claimed_;
  }

  deflate::Deflater deflater_;
  unsigned claimed_;
};

class PackStage {
 public:
  static constexpr const char* name = "pack";
  static constexpr kernels::Phase phase = kernels::encoding;
  static constexpr unsigned threads = 256;
  static constexpr unsigned resident = 4;
  static unsigned teams(const Wave& wave) { return wave.pieces; }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(const Team& team, const Wave& wave, unsigned wave_piece) {
    const unsigned image = wave.image_of(wave_piece, &ImageTask::first_piece);
    if (wave.outcomes[image].declined != 0) return;
    const ImageTask task = wave.tasks[image];
    const deflate::CompressedPiece* pieces = wave.compressed + task.first_piece;
    const unsigned index = wave_piece - task.first_piece;
    const unsigned offset = team.sum([&](unsigned thread) {
      unsigned bytes = 0;
      for (unsigned earlier = thread; earlier < index; earlier += threads)
        bytes += pieces[earlier].size;
      return bytes;
    });
    const std::uint8_t* from = piece_slot(task, index);
    team.range(pieces[index].size, [&](unsigned i) { task.filtered[offset + i] = from[i]; });
    if (index + 1 < task.pieces()) return;

    team.alone([&] {
      std::uint32_t adler = 1;
      for (unsigned k = 0; k <= index; ++k) {
        adler = join_adler32(
            adler, pieces[k].adler,
            lesser(deflate::piece_size, task.filtered_size() - k * deflate::piece_size));
      }
      wave.outcomes[image].size = offset + pieces[index].size;
      wave.outcomes[image].adler = adler;
    });
  }
};

}  // namespace cudakit::png
