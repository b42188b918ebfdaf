#pragma once

#include <algorithm>
#include <string>

#include "base/errors.hpp"
#include "base/log.hpp"
#include "base/rope.hpp"
#include "base/threads/thread_pool.hpp"
#include "image/metadata/editing.hpp"
#include "image/metadata/metadata.hpp"
#include "image/pixels/brightener.hpp"
#include "image/pixels/pixels.hpp"

namespace cudakit {

namespace gpu {
class SharedLane;
}

/// These bytes after an image are filler, not data.
inline constexpr std::string_view padding_bytes{"\0 \t\r\n", 5};

inline bool is_padding(Bytes bytes) {
  return text_of(bytes).find_first_not_of(padding_bytes) == std::string_view::npos;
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
  bool is_in_place = false;
  Role role = Role::main;
  Buffer* head_start = nullptr;  ///< As a DeviceDecoder gave it up. The first decoding takes it.

  /// How many should share this one image.
  [[nodiscard]] unsigned threads() const { return has_cores_to_spare ? pool.threads() : 1; }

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

  /// The data after an image, unless the job strips it.
  [[nodiscard]] Bytes kept_trailer(Bytes trailer) const {
    if (encoding.strip == Strip::nothing) return trailer;
    if (encoding.strip == Strip::gps && !is_padding(trailer))
      drop("the data after the image", may_hold_location);
    return {};
  }

  /// For a palette image whose result has more colours than a palette holds.
  void leave_palette() const {
    constexpr std::string_view cause =
        "a palette cannot hold the result of shadows, denoising or resizing";
    if (is_in_place) fail("{}; use @out_dir, which writes it in true colour", cause);
    warn(fmt::format("{}, so it is written in true colour", cause));
  }

  /// The same job for a further image in the file, which is neither measured nor counted.
  [[nodiscard]] ImageJob aside(Report& its_report) const {
    return {name,         encoding,          brightener,         backend, pool,  log,
            its_report,   must_lose_nothing, has_cores_to_spare, nullptr, false, is_in_place,
            Role::further};
  }

  [[nodiscard]] Worker worker() const { return {backend, pool, report, brightener.verifies()}; }
  [[nodiscard]] Histogram count(const Pixels& pixels) const {
    return count_samples({pixels.row(0), pixels.shape, pixels.depth}, worker());
  }
  [[nodiscard]] ImageSurvey survey(const Pixels& pixels) const {
    return {count(pixels),
            brightener.needs_miniature() ? miniature_of(pixels, worker()) : Pixels{}};
  }

  /// If the tone is still to be chosen, these must be the whole image. Returns whether they must be
  /// encoded again: an adjustment that changes no sample leaves a file's bytes alone.
  bool brighten(Pixels& pixels) const;
  /// Adds to the report's totals.
  void count_result(ImageShape shape, Effect effect) const;

  [[nodiscard]] bool turns_upright() const {
    return role == Role::main && (encoding.max_size != 0 || encoding.strip == Strip::all);
  }
  /// For an image that is stored with that EXIF orientation.
  [[nodiscard]] Delivery delivery(unsigned orientation) const {
    if (role != Role::main) return {};
    return {encoding.background, encoding.max_size, turns_upright() ? orientation : 1};
  }
  void deliver(Pixels& pixels, const Delivery& delivery) const;
};

inline Rope as_it_is(Bytes file) {
  Rope rope;
  rope.refer(file);
  return rope;
}

/// An image on its way from one format to another.
struct Picture {
  Pixels pixels{};  ///< Of 8 or 16 bits.
  std::string exif{};
  std::string icc_profile{};
  bool was_lossy = false;  ///< For a format that can be written either way.
  std::optional<Resolution> resolution{};
};

}  // namespace cudakit
