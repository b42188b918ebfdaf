#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "image/pixels/choosing/aim.hpp"
#include "image/pixels/edit.hpp"

namespace cudakit {

/// Empty unless the adjustment turns most sample values white or black, which is seldom meant.
std::string describe_excess(const Adjustment& adjustment);

/// A tone, or how to choose one.
using ToneRule = std::variant<Adjustment, Aim>;

enum class Purpose { brighten, measure };

/// What a picture is to the file that it is in.
enum class Role {
  main,       ///< The image that was surveyed, or a frame or page of it.
  further,    ///< A preview or a second view, which has surroundings of its own.
  thumbnail,  ///< The same, but too small to have the image's noise.
};

/// Holds an adjustment, for images of any depth, and applies it. One that measures serves a single
/// image, and is ready once it has learnt that image's survey. Any other can serve many threads.
class Brightener {
 public:
  /// Fails on an adjustment that means nothing. With no `curve`, the samples are sRGB's.
  Brightener(const ToneRule& rule, bool verify, Purpose purpose = Purpose::brighten,
             std::shared_ptr<const TransferCurve> curve = nullptr);

  [[nodiscard]] const ToneRule& rule() const { return rule_; }
  [[nodiscard]] Purpose purpose() const { return purpose_; }
  [[nodiscard]] bool verifies() const { return verify_; }
  [[nodiscard]] bool only_measures() const { return purpose_ == Purpose::measure; }
  [[nodiscard]] bool measures() const {
    return only_measures() || aim() != nullptr || needs_miniature();
  }
  /// Otherwise a histogram is all of the survey that it needs.
  [[nodiscard]] bool needs_miniature() const;
  /// Whether its tone depends on the curve.
  [[nodiscard]] bool needs_light() const {
    return aim() != nullptr ? aim()->method != Aim::Method::none : has_stops(adjustment());
  }
  [[nodiscard]] const TransferCurve* curve() const { return curve_.get(); }
  [[nodiscard]] bool awaits_survey() const { return measures() && !tone_.before; }
  /// What a table gives follows from the histogram. The result of a stage must be measured.
  [[nodiscard]] bool awaits_result() const { return tone_.before && !tone_.after; }
  /// Whether it may come to more than a table, for an image of so many channels.
  [[nodiscard]] bool may_need_stages(unsigned channels) const {
    return (awaits_survey() && needs_miniature()) || !is_table(adjustment(), channels);
  }

  [[nodiscard]] const ToneReport& tone() const { return tone_; }
  [[nodiscard]] const Adjustment& adjustment() const { return tone_.adjustment; }
  /// The adjustment of each sample by itself. Where the channels share a gain, that is a grey's.
  const ToneTable& table(unsigned depth);
  /// For the main picture. It refers to this.
  Edit edit(ImageShape shape, unsigned depth);

  /// Chooses the adjustment. Fails if it cannot.
  void learn(ImageSurvey survey, ThreadPool& pool);
  void learn_result(const Histogram& after, std::uint64_t clipped);
  [[nodiscard]] const ImageSurvey& survey() const { return survey_; }
  /// The image's colour samples that were counted, and those of them that the tone would clip.
  [[nodiscard]] const ImageResult& forecast() const { return forecast_; }
  /// Empty unless the image stays far from its aim.
  [[nodiscard]] const std::string& miss() const { return miss_; }
  /// Whether the tone that it chose turns most of the image white or black.
  [[nodiscard]] bool has_chosen_excess();

  /// The pixels may be replaced, and a local adjustment gives them at least 8 bits.
  Effect apply(Pixels& pixels, const Worker& worker, Role role = Role::main);
  /// For an adjustment that is a table. Returns how many samples clipped.
  std::uint64_t apply_table(const void* in, void* out, ImageShape shape, unsigned depth,
                            const Worker& worker);

 private:
  [[nodiscard]] const Aim* aim() const { return std::get_if<Aim>(&rule_); }
  const LightTables& light(unsigned depth);
  double measure_denoise(ThreadPool& pool);

  ToneRule rule_;
  bool verify_;
  Purpose purpose_;
  std::shared_ptr<const TransferCurve> curve_;
  ToneReport tone_;
  ImageResult forecast_;
  std::string miss_;
  ImageSurvey survey_;
  Surroundings surroundings_;
  std::mutex mutex_;
  std::map<unsigned, ToneTable> tables_;
  std::map<unsigned, LightTables> lights_;
};

Histogram count_samples(const HistogramJob& job, const Worker& worker);

inline Pixels miniature_of(const Pixels& pixels, const Worker& worker) {
  return edited_copy({.takes_miniature = true}, pixels, worker);
}

}  // namespace cudakit
