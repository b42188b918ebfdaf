#include "sweep/timing/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "sweep/timing/ranking.hpp"

namespace cudakit::sweep {
namespace {

constexpr std::size_t least_samples = 3;
constexpr std::size_t samples_when_behind = 10;
constexpr std::size_t samples_when_quiet = 50;
/// A median is then sure to an eighth of the noise, and a tie spans over twice the noise.
constexpr std::size_t most_samples = 100;
constexpr double far_behind = 1.25;

double quantile(const std::vector<double>& sorted, double share) {
  const double position = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   position - static_cast<double>(below));
}

bool is_quiet(const Measurement& time) {
  return time.noise <= least_margin(time);
}

}  // namespace

double EventCost::taken_from(double sample_ms, const std::function<double()>& time_nothing) {
  constexpr int tries = 16;
  constexpr double tick_ms = 32e-6;
  if (!ms_) {
    ms_ = HUGE_VAL;
    for (int k = 0; k < tries; ++k) ms_ = std::min(*ms_, time_nothing());
  }
  return std::max(sample_ms - *ms_, tick_ms);
}

Measurement summarise(std::vector<double> samples_ms) {
  std::ranges::sort(samples_ms);
  const double median = quantile(samples_ms, 0.5);
  // The middle half of a normal distribution is 1.349 deviations wide.
  const double deviation = (quantile(samples_ms, 0.75) - quantile(samples_ms, 0.25)) / 1.349;
  return {median, median > 0 ? deviation / median : 0, samples_ms.size()};
}

std::vector<Measurement> sample_in_rounds(const Sampling& sampling) {
  std::vector<std::vector<double>> samples(sampling.candidates);
  std::vector<Measurement> found(sampling.candidates);
  std::vector<std::size_t> active(sampling.candidates);
  std::iota(active.begin(), active.end(), 0);
  std::mt19937 random(1);
  const double start = sampling.seconds();
  const double fair_share_ms =
      1000 * sampling.max_seconds / static_cast<double>(sampling.candidates);

  for (std::size_t round = 1; !active.empty(); ++round) {
    if (sampling.on_round) sampling.on_round(round, active.size());
    std::ranges::shuffle(active, random);
    for (const std::size_t k : active) {
      samples[k].push_back(sampling.sample(k));
      found[k] = summarise(samples[k]);
    }
    if (round < least_samples) continue;
    if (round == most_samples || sampling.seconds() - start >= sampling.max_seconds) break;

    const double lead = std::ranges::min(found, {}, &Measurement::median_ms).median_ms;
    std::erase_if(active, [&](std::size_t k) {
      const bool has_had_enough = round >= samples_when_behind ||
                                  found[k].median_ms * static_cast<double>(round) > fair_share_ms;
      return has_had_enough && found[k].median_ms > lead * (far_behind + 3 * found[k].noise);
    });
    if (round >= samples_when_quiet &&
        std::ranges::all_of(active, [&](std::size_t k) { return is_quiet(found[k]); }))
      break;
  }
  return found;
}

}  // namespace cudakit::sweep
