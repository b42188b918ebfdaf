// Stage 1: a team for each image inflates its stream.
#pragma once

#include "codec/deflate/inflater.hpp"
#include "codec/png/wave.hpp"

namespace cudakit::png {

class InflateStage {
 public:
  static constexpr const char* name = "inflate";
  static constexpr kernels::Phase phase = kernels::decoding;
  static constexpr unsigned threads = deflate::Inflater::threads;
  static constexpr unsigned resident = 3;
  static unsigned teams(const Wave& wave) { return wave.images; }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned image) {
    const ImageTask task = wave.tasks[image];
    if (task.entry != Entry::stream) return;
    const bool sound = inflater_.run(team, task.stream, task.filtered, task.filtered_size(),
                                     reinterpret_cast<deflate::Inflater::Listed*>(task.pixels));
    team.alone([&] {
      wave.outcomes[image].declined = sound ? 0 : 1;
      wave.outcomes[image].has_surplus = sound && inflater_.has_surplus();
    });
  }

 private:
  deflate::Inflater inflater_;
};

}  // namespace cudakit::png
