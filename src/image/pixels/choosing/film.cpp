// Flicker changes all of a frame alike, and a passing object only some of it. So each frame is
// compared with the one before, cell by cell. The cells that change as most do give the change of
// the light, and the rest of the change in brightness is put down to objects. A frame's aim is the
// mean brightness that the frames around it would have with its own objects.
//
// Where too many cells change in ways of their own, or the light jumps and stays, there is a cut.
// No mean reaches across one.
#include "image/pixels/choosing/film.hpp"

#include <cmath>

#include "image/pixels/choosing/metering.hpp"

namespace cudakit {
namespace {

constexpr double cell_steps = 16;

struct Comparison {
  double by_objects = 1;
  double unlikeness = 0;
};

Comparison compare_frames(const FrameLight& before, const FrameLight& after) {
  if (before.cells.empty() || before.cells.size() != after.cells.size()) return {};
  constexpr double noise_floor = 4 * cell_steps;  // A nearly black cell's ratio means little.
  std::vector<double> changes(after.cells.size());
  for (std::size_t k = 0; k < after.cells.size(); ++k)
    changes[k] = std::log((after.cells[k] + noise_floor) / (before.cells[k] + noise_floor));
  const double usual = percentile_of(changes, 0.5);
  std::vector<double> spreads;
  std::vector<double> oddities;
  for (const double change : changes) {
    spreads.push_back(std::abs(change - usual));
    // A cell that is partly white follows the light by less, and a dark one by a little more.
    const double most = 1.25 * usual;
    oddities.push_back(
        std::abs(change - std::clamp(change, std::min(0.0, most), std::max(0.0, most))));
  }
  const double tolerance = std::max(0.02, 4 * percentile_of(spreads, 0.5));
  Comparison comparison{.unlikeness = percentile_of(oddities, 0.65)};
  if (std::ranges::max(oddities) <= tolerance) return comparison;

  double lit_before = 0;
  double lit_after = 0;
  for (std::size_t k = 0; k < oddities.size(); ++k) {
    if (oddities[k] > tolerance) continue;
    lit_before += before.cells[k];
    lit_after += after.cells[k];
  }
  if (std::min({lit_before, lit_after, before.brightness, after.brightness}) > 0)
    comparison.by_objects = after.brightness / before.brightness / (lit_after / lit_before);
  return comparison;
}

}  // namespace

std::optional<FrameLight> light_of_frame(const ImageSurvey& survey) {
  if (survey.histogram.samples() == 0) return std::nullopt;
  const Pixels& miniature = survey.miniature;
  Grid<Patch> grid{std::min(12U, miniature.shape.width / 2),
                   std::min(8U, miniature.shape.height / 2)};
  gather(miniature, grid, [](Patch& patch, auto colour) { patch.add(colour); });
  FrameLight light{survey.histogram.summary().brightness};
  for (const Patch& patch : grid.cells) {
    const double mean = luma_of(patch.sums) / std::max(patch.pixels, 1U);
    light.cells.push_back(
        static_cast<std::uint16_t>(std::lround(cell_steps * mean * 255 / miniature.max_sample())));
  }
  return light;
}

void Film::add(std::optional<FrameLight> light) {
  const Comparison change =
      light && last_light_ ? compare_frames(*last_light_, *light) : Comparison{};
  if (light) last_light_ = light;
  frames_.push_back({std::move(light), change.by_objects, change.unlikeness});
}

void Film::forget_before(std::size_t frame) {
  for (; forgotten_ + reach() < frame; ++forgotten_) frames_.pop_front();
}

bool Film::follows_directly(std::size_t frame) {
  return frame > forgotten_ && frame < size() && at(frame).light && at(frame - 1).light;
}

bool Film::is_lasting_jump(std::size_t frame) {
  constexpr std::size_t lasting = cut_margin - 1;
  constexpr double least_jump = 1.5;
  if (frame < lasting) return false;
  std::array<double, 2 * lasting> levels{};
  double by_objects = 1;
  for (std::size_t k = 0; k < levels.size(); ++k) {
    const std::size_t each = frame - lasting + k;
    if (!follows_directly(std::max(each, frame - lasting + 1))) return false;
    by_objects *= k == 0 ? 1 : at(each).by_objects;
    levels[k] = at(each).light.value_or(FrameLight{}).brightness / by_objects;
  }
  const auto [least_before, most_before] = std::ranges::minmax(std::span(levels).first(lasting));
  const auto [least_after, most_after] = std::ranges::minmax(std::span(levels).last(lasting));
  return least_after > least_jump * most_before || least_before > least_jump * most_after;
}

bool Film::starts_shot(std::size_t frame) {
  constexpr double least_unlikeness = 0.1;
  std::optional<bool>& known = at(frame).starts_shot;
  if (known) return *known;
  // In a pan every frame is unlike the last, and none starts a shot.
  std::vector<double> around;
  for (std::size_t k = frame - std::min(frame, cut_margin - 1); k < frame + cut_margin; ++k) {
    if (k != frame && follows_directly(k)) around.push_back(at(k).unlikeness);
  }
  const double usual = around.empty() ? 0 : percentile_of(around, 0.4);
  return known.emplace(at(frame).unlikeness > std::max(least_unlikeness, 3 * usual) ||
                       is_lasting_jump(frame));
}

double Film::aim_of(std::size_t frame) {
  const std::optional<FrameLight>& own = at(frame).light;
  if (!own) return 0;
  // Near the film's ends the window shrinks to stay centred.
  const std::size_t radius = std::min({std::size_t{window_ / 2}, frame, size() - 1 - frame});
  double sum = own->brightness;
  double weights = 1;
  for (const bool is_later : {false, true}) {
    double with_own_objects = 1;
    for (std::size_t distance = 1; distance <= radius; ++distance) {
      const std::size_t other = is_later ? frame + distance : frame - distance;
      const std::size_t crossed = is_later ? other : other + 1;
      if (starts_shot(crossed)) break;
      with_own_objects *= is_later ? 1 / at(crossed).by_objects : at(crossed).by_objects;
      const std::optional<FrameLight>& light = at(other).light;
      if (!light) continue;
      const double weight = 2 * distance == window_ ? 0.5 : 1;  // That centres an even window.
      sum += weight * light->brightness * with_own_objects;
      weights += weight;
    }
  }
  return std::min(sum / weights, 255.0);
}

}  // namespace cudakit
