#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "core/aim.hpp"
#include "image/pixels/pixels.hpp"
#include "ops/jobs.hpp"

namespace cudakit {

/// Empty unless the adjustment turns most sample values white or black, which is seldom meant.
std::string describe_excess(const Adjustment& adjustment);

/// A tone, or how to choose one.
using ToneRule = std::variant<Adjustment, Aim>;

enum class Purpose { brighten, measure };

/// Holds a tone, for images of any depth, and applies it. One that measures serves a single image,
/// and has no tone until it has learnt that image's histogram. Any other can serve many threads.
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
    return only_measures() || std::holds_alternative<Aim>(rule_);
  }
  /// Whether its tone depends on the curve.
  [[nodiscard]] bool needs_light() const {
    return std::holds_alternative<Aim>(rule_) || has_stops(adjustment());
  }
  [[nodiscard]] const TransferCurve* curve() const { return curve_.get(); }
  [[nodiscard]] bool awaits_histogram() const { return measures() && !tone_.before; }

  [[nodiscard]] const ToneReport& tone() const { return tone_; }
  [[nodiscard]] const Adjustment& adjustment() const { return tone_.adjustment; }
  const ToneTable& table(unsigned depth);

  /// Adds the times and the verdict to `report`.
  Histogram count(Backend& backend, const HistogramJob& job, Report& report) const;
  /// Takes the histogram of the whole image, and chooses the tone.
  void learn(Histogram histogram);
  [[nodiscard]] const Histogram& histogram() const { return histogram_; }
  /// The image's colour samples that were counted, and those of them that the tone would clip.
  [[nodiscard]] const ImageResult& forecast() const { return forecast_; }
  /// Empty unless the image stays far from its aim.
  [[nodiscard]] std::string describe_miss() const;
  /// Whether the tone that it chose turns most of the image white or black.
  [[nodiscard]] bool has_chosen_excess();

  /// Adds the times, the counts and the verdict to `report`.
  void apply(Backend& backend, const void* in, void* out, ImageShape shape, unsigned depth,
             Report& report);

 private:
  ToneRule rule_;
  bool verify_;
  Purpose purpose_;
  std::shared_ptr<const TransferCurve> curve_;
  ToneReport tone_;
  ImageResult forecast_;
  Histogram histogram_;
  std::mutex mutex_;
  std::map<unsigned, ToneTable> tables_;
};

/// Keeps the first mismatch.
void note_verdict(Report& report, std::string mismatch);

}  // namespace cudakit
