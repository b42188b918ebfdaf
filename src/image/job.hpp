#pragma once

#include <algorithm>
#include <string>

#include "base/errors.hpp"
#include "base/log.hpp"
#include "base/threads/thread_pool.hpp"
#include "image/metadata/metadata.hpp"
#include "image/pixels/brightener.hpp"
#include "image/pixels/pixels.hpp"

namespace cudakit {

namespace gpu {
class SharedLane;
}

/// What a codec needs while it works on one file. Its errors leave the file's name to the caller.
struct ImageJob {
  const std::string& name;
  const ImageEncoding& encoding;
  Brightener& brightener;
  Backend& backend;
  ThreadPool& pool;
  Log& log;
  Report& report;                  ///< Of this file alone.
  bool must_lose_nothing = false;  ///< The output replaces the only copy, and nobody has said yes.
  bool has_cores_to_spare = true;
  gpu::SharedLane* gpu = nullptr;  ///< For a format that can encode there what it has decoded here.
  bool tones_on_gpu = false;

  /// Otherwise the whole image is wanted at once: for a launch, for --verify, or for idle cores.
  [[nodiscard]] bool may_work_in_strips() const {
    return !tones_on_gpu && !brightener.verifies() && !has_cores_to_spare;
  }

  /// About this file, whose name the batch puts in front.
  void warn(std::string_view message) const {
    if (std::ranges::count(report.warnings, message) == 0) report.warnings.emplace_back(message);
  }

  /// For a part of the file that the output will lack, and the `reason`.
  void drop(std::string_view part, std::string_view reason) const {
    if (must_lose_nothing)
      fail("@in_place would lose {} ({}); give @backup DIR or @yes, or use @out_dir", part, reason);
    warn(fmt::format("dropped {} ({})", part, reason));
  }

  /// The same job for a further image in the file, which is neither measured nor counted.
  [[nodiscard]] ImageJob aside(Report& its_report) const {
    return {name, encoding, brightener, backend, pool, log, its_report, must_lose_nothing};
  }

  [[nodiscard]] Histogram count(const Pixels& pixels) const {
    return brightener.count(backend, {pixels.row(0), pixels.shape, pixels.depth}, report);
  }

  /// If the tone is still to be chosen, these must be the whole image.
  [[nodiscard]] const ToneTable& table_for(const Pixels& pixels) const {
    if (brightener.awaits_histogram()) brightener.learn(count(pixels));
    return brightener.table(pixels.depth);
  }

  void brighten(Pixels& pixels) const {
    std::ignore = table_for(pixels);
    brightener.apply(backend, pixels.row(0), pixels.row(0), pixels.shape, pixels.depth, report);
  }
};

/// An image on its way from one format to another.
struct Picture {
  Pixels pixels{};  ///< Of 8 or 16 bits.
  std::string exif{};
  std::string icc_profile{};
  bool was_lossy = false;  ///< For a format that can be written either way.
  std::optional<Resolution> resolution{};
};

}  // namespace cudakit
