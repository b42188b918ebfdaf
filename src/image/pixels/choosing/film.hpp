// The brightness that each frame of a film should have, for --deflicker.
#pragma once

#include <deque>

#include "image/pixels/choosing/aim.hpp"

namespace cudakit {

/// All that other frames need to know of one.
struct FrameLight {
  double brightness = 0;
  /// Of a coarse grid, in sixteenths of an 8-bit step. An old journal's records have none.
  std::vector<std::uint16_t> cells{};
};

/// Nothing for a frame that is wholly transparent.
std::optional<FrameLight> light_of_frame(const ImageSurvey& survey);

class Film {
 public:
  /// A cut shows only beside the frames around it.
  static constexpr std::size_t cut_margin = 4;

  explicit Film(unsigned window) : window_(window) {}

  /// The frames on either side that an aim depends on.
  [[nodiscard]] std::size_t reach() const { return window_ / 2 + cut_margin; }
  [[nodiscard]] std::size_t size() const { return forgotten_ + frames_.size(); }

  /// A frame with no light, such as one that cannot be read, counts for nothing.
  void add(std::optional<FrameLight> light);
  /// The film must have ended, or have `reach()` frames after this one.
  [[nodiscard]] double aim_of(std::size_t frame);
  /// No aim will be asked of an earlier frame.
  void forget_before(std::size_t frame);

 private:
  struct Frame {
    std::optional<FrameLight> light;
    // Beside the last frame before it that has a light.
    double by_objects = 1;  ///< The factor by which things that moved changed its brightness.
    double unlikeness = 0;  ///< Of the scene, whatever the light.
    std::optional<bool> starts_shot{};
  };

  Frame& at(std::size_t frame) { return frames_[frame - forgotten_]; }
  bool follows_directly(std::size_t frame);
  bool starts_shot(std::size_t frame);
  bool is_lasting_jump(std::size_t frame);

  unsigned window_;
  std::size_t forgotten_ = 0;
  std::deque<Frame> frames_;
  std::optional<FrameLight> last_light_;
};

}  // namespace cudakit
