// Takes a wave through its stages: in one pass, or in two with each image's tone chosen between.
#pragma once

#include "codec/tone/team_histogram.hpp"
#include "gpu/wave_memory.hpp"
#include "image/brightener.hpp"

namespace cudakit {

/// An image's place in a wave.
struct WaveMember {
  Brightener* brightener;  ///< Null if its pixels are brightened already.
  unsigned channels;
  unsigned depth;
};

/// What an image adds to a wave for its tone.
inline std::size_t tone_bytes_in_wave(const Brightener& brightener, unsigned depth) {
  constexpr std::size_t counters =
      gpu::WaveMemory::padded(kernels::histogram_counters * sizeof(unsigned));
  return gpu::WaveMemory::tone_bytes(depth) + (brightener.measures() ? counters : 0);
}

/// Sends the tasks with their tones, and all else that `memory` holds.
template <class Wave, class Task>
void run_passes(Wave wave, std::span<Task> tasks, std::span<const WaveMember> members,
                gpu::WaveMemory& memory, gpu::CodecLane& lane, ThreadPool& pool, Report& report) {
  const auto send_tones = [&] {
    for (std::size_t k = 0; k < tasks.size(); ++k) {
      Brightener* brightener = members[k].brightener;
      if (brightener != nullptr && !brightener->awaits_histogram())
        tasks[k].tone = memory.send(brightener->table(members[k].depth));
    }
  };
  const auto awaits = [](const WaveMember& member) {
    return member.brightener != nullptr && member.brightener->awaits_histogram();
  };
  const bool measures = std::ranges::any_of(members, awaits);
  const std::size_t counters = measures ? tasks.size() * kernels::histogram_counters : 0;
  if (!measures) send_tones();
  wave.pass = measures ? kernels::first_pass : kernels::only_pass;
  wave.tasks = memory.send<Task>(tasks);
  if (measures) wave.histograms = memory.zeros<unsigned>(counters);
  memory.upload(pool);
  lane.run(wave, report);
  if (!measures) return;

  const auto outcomes = lane.fetch(wave.outcomes, tasks.size());
  const std::vector<unsigned> counts = lane.fetch(wave.histograms, counters);
  pool.for_ranges(tasks.size(), 16, [&](std::size_t from, std::size_t count) {
    for (std::size_t k = from; k < from + count; ++k) {
      if (!outcomes[k].is_sound() || !awaits(members[k])) continue;
      Histogram histogram(8, members[k].channels);
      std::copy_n(&counts[k * kernels::histogram_counters], histogram.counts().size(),
                  histogram.counts().begin());
      members[k].brightener->learn(std::move(histogram));
    }
  });
  if (members[0].brightener->only_measures()) return;
  send_tones();
  memory.upload(pool);
  memory.replace<Task>(wave.tasks, tasks, pool);
  wave.pass = kernels::second_pass;
  lane.run(wave, report);
}

}  // namespace cudakit
