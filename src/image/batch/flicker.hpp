// Which frames of a time-lapse each one depends on, and the brightness that it should have.
#pragma once

#include "image/batch/plan.hpp"

namespace cudakit::batch {

class Flicker {
 public:
  /// Takes the items of all shards, and settles those that are no frames. Fails where their
  /// originals could not all be measured.
  Flicker(std::vector<Item>& all, const ImageFiles& request, unsigned window, ThreadPool& pool,
          Log& log);

  /// The frames that must be measured for the pending ones among these.
  [[nodiscard]] Plan plan_survey(const std::vector<Item>& wanted) const;
  /// Gives each pending item its aim, from what came of that survey.
  void set_aims(const std::vector<Item>& surveyed, std::vector<Item>& wanted) const;
  /// An item's place in the order of the films.
  [[nodiscard]] std::size_t place_of(std::size_t number) const { return places_[number]; }

 private:
  /// Places in `frames_`.
  struct Span {
    std::size_t first = 0;
    std::size_t last = 0;
  };

  void add_film(const std::vector<Item*>& frames);
  /// The frames of its film, up to `reach` on either side.
  [[nodiscard]] Span around(std::size_t place, std::size_t reach) const;

  Film blank_;
  /// What such a run has done is not done again, so it must not be done without a frame.
  bool is_final_;
  std::vector<Item> frames_;         ///< A folder at a time, in the order of its film.
  std::vector<Span> films_;          ///< The one that each of those is in.
  std::vector<std::size_t> places_;  ///< By an item's number.
};

}  // namespace cudakit::batch
