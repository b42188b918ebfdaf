// Stage 1: a team for each image inflates its stream.
#pragma once

#include "core/deflate/inflater.hpp"
#include "core/png/wave.hpp"

namespace cudakit::png {

class InflateStage {
 public:
  static constexpr const char* name = "inflate";
  static constexpr unsigned threads = deflate::Inflater::threads;
  static unsigned teams(const Wave& wave) { return wave.images; }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned image) {
    const ImageTask task = wave.tasks[image];
    if (task.entry != Entry::stream ||
        inflater_.run(team, task.stream, task.filtered, task.filtered_size(),
                      reinterpret_cast<deflate::Inflater::Listed*>(task.pixels)))
      return;
    team.alone([&] { wave.outcomes[image].declined = 1; });
  }

 private:
  deflate::Inflater inflater_;
};

}  // namespace cudakit::png
