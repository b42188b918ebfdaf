// The GPU's PNG codec as a batch sees it.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/rope.hpp"
#include "core/png/wave_layout.hpp"
#include "cudakit/report.hpp"

namespace cudakit::png {

/// Takes one wave after another. Several lanes work at once, so that their steps overlap.
class Lane {
 public:
  virtual ~Lane() = default;

  /// The most that the `device_bytes()` of a wave's images may add up to.
  [[nodiscard]] virtual std::size_t capacity() const = 0;

  virtual void start(std::span<const Work> images) = 0;
  /// Threads may upload, and download, several images at once.
  virtual void upload(std::size_t image, const Rope& input) = 0;
  /// Runs the stages and waits for them. Adds their times and launches to the report.
  virtual std::vector<ImageOutcome> run(Report& report) = 0;
  virtual void download(std::size_t image, std::span<std::uint8_t> deflated) = 0;
};

class Codec {
 public:
  virtual ~Codec() = default;

  [[nodiscard]] virtual unsigned multiprocessors() const = 0;

  /// One of `lanes` that share the device's memory budget.
  virtual std::unique_ptr<Lane> open_lane(unsigned lanes) = 0;
};

}  // namespace cudakit::png
