#include "image/pixels/brightener.hpp"

#include <cmath>

#include "base/errors.hpp"
#include "base/threads/stage.hpp"
#include "image/pixels/reference.hpp"

namespace cudakit {
namespace {

// Far past the point where every sample clips, and far short of overflowing a double.
void require_between(fmt::format_string<> option, double value, double least, double most) {
  if (std::isnan(value) || value < least || value > most) {
    throw Error(ErrorKind::usage,
                phrase("{} {}: it must be from {:g} to {:g}", phrase(option), value, least, most),
                nullptr, first_option_in(option));
  }
}

void check(const Adjustment& adjustment) {
  require_between("@factor", adjustment.factor, 0, 1e100);
  require_between("@offset", adjustment.offset, -1e100, 1e100);
  require_between("@gamma", adjustment.gamma, 1e-100, 1e100);
  require_between("@exposure", adjustment.exposure, -1000, 1000);
  require_between("@lift", adjustment.lift, -1000, 1000);
}

/// Within 8 steps of 256.
bool is_nearly_white(unsigned sample, unsigned max) {
  return 32 * (max - sample) <= max;
}

bool is_nearly_black(unsigned sample, unsigned max) {
  return 32 * sample <= max;
}

}  // namespace

std::string describe_excess(const Adjustment& adjustment) {
  constexpr unsigned values = 256;
  check(adjustment);
  const ToneTable table(adjustment, 8);
  unsigned white = 0;
  unsigned black = 0;
  for (unsigned value = 0; value < values; ++value) {
    white += is_nearly_white(table[value], 255) && !is_nearly_white(value, 255) ? 1 : 0;
    black += is_nearly_black(table[value], 255) && !is_nearly_black(value, 255) ? 1 : 0;
  }
  if (2 * (white + black) <= values) return "";
  const bool looks_like_a_percentage = adjustment.factor >= 10 && adjustment.factor <= 1000;
  return fmt::format(
      "this adjustment turns {} of the {} sample values {}, or nearly{}", white + black, values,
      black == 0   ? "white"
      : white == 0 ? "black"
                   : "white or black",
      looks_like_a_percentage ? phrase("; did you mean @factor {}%?", adjustment.factor) : "");
}

void note_verdict(Report& report, std::string mismatch) {
  if (report.mismatch.empty()) report.mismatch = std::move(mismatch);
  report.verified = report.mismatch.empty();
}

Brightener::Brightener(const ToneRule& rule, bool verify, Purpose purpose,
                       std::shared_ptr<const TransferCurve> curve)
    : rule_(rule), verify_(verify), purpose_(purpose), curve_(std::move(curve)) {
  if (const Aim* aim = std::get_if<Aim>(&rule)) {
    require_between("@target", aim->brightness, 0, 255);
  } else {
    check(tone_.adjustment = std::get<Adjustment>(rule));
  }
}

const ToneTable& Brightener::table(unsigned depth) {
  if (awaits_histogram()) throw std::logic_error("a tone is wanted before it has been chosen");
  const std::scoped_lock lock(mutex_);
  return tables_.try_emplace(depth, adjustment(), depth, curve()).first->second;
}

Histogram Brightener::count(Backend& backend, const HistogramJob& job, Report& report) const {
  Histogram histogram = backend.run(job, report);
  if (verify_) {
    const Stage stage("verify", report.timing_ms.verify);
    note_verdict(report, find_mismatch(histogram, reference_histogram(job)));
  }
  return histogram;
}

void Brightener::learn(Histogram histogram) {
  if (const Aim* aim = std::get_if<Aim>(&rule_))
    tone_.adjustment = choose_adjustment(histogram, *aim, curve_ ? *curve_ : TransferCurve::srgb());
  tone_.before = histogram.summary();
  const ToneTable& chosen = table(histogram.depth());
  tone_.after = histogram.after(chosen).summary();
  for (unsigned value = 0; value <= histogram.max_sample(); ++value) {
    forecast_.samples += histogram.samples_at(value);
    forecast_.clipped += chosen.kept().clips(value) ? histogram.samples_at(value) : 0;
  }
  histogram_ = std::move(histogram);
}

std::string Brightener::describe_miss() const {
  const Aim* aim = std::get_if<Aim>(&rule_);
  if (aim == nullptr || !tone_.after) return "";
  if (forecast_.samples == 0) return "it is wholly transparent, so has no brightness to change";
  const double reached = tone_.after->brightness;
  if (!aim->is_missed_by(reached)) return "";
  return fmt::format(
      "its brightness {} {:.1f}, and the target is {:.1f}: {:g} stops come no nearer",
      adjustment() == Adjustment{} ? "stays at" : "only reaches", reached, aim->brightness,
      aim->most_stops);
}

bool Brightener::has_chosen_excess() {
  // A frame that follows its neighbours into white or black is as it should be.
  const Aim* aim = std::get_if<Aim>(&rule_);
  if (aim == nullptr || !aim->spares_highlights || !tone_.after) return false;
  const ToneTable& chosen = table(histogram_.depth());
  const unsigned max = histogram_.max_sample();
  std::uint64_t lost = 0;
  for (unsigned value = 0; value <= max; ++value) {
    const bool is_lost = (is_nearly_white(chosen[value], max) && !is_nearly_white(value, max)) ||
                         (is_nearly_black(chosen[value], max) && !is_nearly_black(value, max));
    lost += is_lost ? histogram_.samples_at(value) : 0;
  }
  // A pale backdrop may be most of an image, and rightly become white.
  constexpr double extreme = 16;
  const double brightness = tone_.after->brightness;
  return 2 * lost > forecast_.samples && (brightness < extreme || brightness > 255 - extreme) &&
         std::abs(brightness - tone_.before.value_or(Measurement{}).brightness) > extreme;
}

void Brightener::apply(Backend& backend, const void* in, void* out, ImageShape shape,
                       unsigned depth, Report& report) {
  ToneJob job{in, out, shape, &table(depth)};
  Buffer original;  // The reference needs an input that the result overwrites.
  if (verify_ && in == out) {
    original = Buffer::copy_of({static_cast<const std::uint8_t*>(in), job.bytes_moved() / 2});
    job.in = original.data();
  }
  ImageResult totals = report.image.value_or(ImageResult{});
  totals.clipped += backend.run(job, report);
  totals.pixels += job.pixels();
  totals.samples += job.pixels() * colour_channels(shape.channels);
  report.image = totals;
  if (!verify_) return;
  const Stage stage("verify", report.timing_ms.verify);
  note_verdict(report, find_mismatch(job, depth, adjustment(), curve()));
}

}  // namespace cudakit
