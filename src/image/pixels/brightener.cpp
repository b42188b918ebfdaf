#include "image/pixels/brightener.hpp"

#include <cmath>

#include "base/errors.hpp"
#include "base/threads/stage.hpp"
#include "cpu/cpu_backend.hpp"
#include "image/pixels/choosing/metering.hpp"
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

void check_denoise(double denoise) {
  if (denoise != measured_noise) require_between("@denoise", denoise, 0, 100);
}

void check(const Aim& aim) {
  require_between("@target", aim.brightness, 0, 255);
  require_between("@max_stops", aim.choosing.max_stops, 0, 20);
  require_between("@bias", aim.choosing.bias, -10, 10);
  check_denoise(aim.denoise());
}

void check(const Adjustment& adjustment) {
  require_between("@factor", adjustment.factor, 0, 1e100);
  require_between("@offset", adjustment.offset, -1e100, 1e100);
  require_between("@gamma", adjustment.gamma, 1e-100, 1e100);
  require_between("@exposure", adjustment.exposure, -1000, 1000);
  require_between("@lift", adjustment.lift, -1000, 1000);
  require_between("@shadows", adjustment.shadows, 0, most_shadows);
  check_denoise(adjustment.denoise);
}

/// In nearly every image one of the first samples ends this.
bool changes_any(const Pixels& pixels, const ToneTable& table) {
  const unsigned channels = pixels.shape.channels;
  for (std::size_t i = 0; i < pixels.count() * channels; ++i) {
    if (table[pixels.sample(i)] != pixels.sample(i) && !is_alpha(i, channels)) return true;
  }
  return false;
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

Histogram count_samples(const HistogramJob& job, const Worker& worker) {
  Histogram histogram = worker.backend.run(job, worker.report);
  if (worker.verifies) {
    const Stage stage("verify", worker.report.timing_ms.verify);
    note_verdict(worker.report, find_mismatch(histogram, reference_histogram(job)));
  }
  return histogram;
}

Brightener::Brightener(const ToneRule& rule, bool verify, Purpose purpose,
                       std::shared_ptr<const TransferCurve> curve)
    : rule_(rule), verify_(verify), purpose_(purpose), curve_(std::move(curve)) {
  std::visit([](const auto& each) { check(each); }, rule);
  if (aim() == nullptr) tone_.adjustment = std::get<Adjustment>(rule);
  tone_.adjustment.denoise = std::max(tone_.adjustment.denoise, 0.0);  // Until it is measured.
}

bool Brightener::needs_miniature() const {
  if (aim() != nullptr) return aim()->method != Aim::Method::exposure || aim()->denoise() != 0;
  const auto& fixed = std::get<Adjustment>(rule_);
  return fixed.shadows != 0 || fixed.denoise == measured_noise;
}

const ToneTable& Brightener::table(unsigned depth) {
  if (awaits_survey()) throw std::logic_error("a tone is wanted before it has been chosen");
  const std::scoped_lock lock(mutex_);
  return tables_.try_emplace(depth, adjustment(), depth, curve()).first->second;
}

const LightTables& Brightener::light(unsigned depth) {
  const std::scoped_lock lock(mutex_);
  return lights_
      .try_emplace(depth, curve_ ? *curve_ : TransferCurve::srgb(), depth, adjustment().gamma)
      .first->second;
}

Edit Brightener::edit(ImageShape shape, unsigned depth) {
  if (!shares_gain(adjustment(), shape.channels)) return {adjustment()};
  return {adjustment(), &table(depth), &light(depth), &surroundings_};
}

void Brightener::learn(ImageSurvey survey, ThreadPool& pool) {
  survey_ = std::move(survey);
  const Histogram& histogram = survey_.histogram;
  const Pixels& miniature = survey_.miniature;
  Adjustment& chosen = tone_.adjustment;
  const double denoise = aim() != nullptr ? aim()->denoise() : std::get<Adjustment>(rule_).denoise;
  if (aim() != nullptr) {
    Choice choice = choose_adjustment(survey_, *aim(), light(miniature.depth));
    chosen = choice.adjustment;
    miss_ = std::move(choice.miss);
  }
  tone_.before = histogram.summary();
  if (chosen.shadows != 0)
    surroundings_ = fit_surroundings(miniature, light(miniature.depth), chosen.exposure);
  // Unless it is asked for, noise is smoothed only in a picture that has been brightened.
  const bool is_needless = aim() != nullptr && !aim()->choosing.denoise && !has_stops(chosen);
  if (!is_needless) chosen.denoise = denoise == measured_noise ? measure_denoise(pool) : denoise;

  const ToneTable& each_sample = table(histogram.depth());
  if (is_table(chosen, histogram.colours())) tone_.after = histogram.after(each_sample).summary();
  for (unsigned value = 0; value <= histogram.max_sample(); ++value) {
    forecast_.samples += histogram.samples_at(value);
    forecast_.clipped += each_sample.kept().clips(value) ? histogram.samples_at(value) : 0;
  }
}

double Brightener::measure_denoise(ThreadPool& pool) {
  if (survey_.histogram.depth() < 8) return 0;  // So few levels are dithered, and not noisy.
  cpu::CpuBackend backend(pool);
  Report unused;
  Pixels toned = survey_.miniature.copy();
  apply(toned, {backend, pool, unused});
  return measure_noise(toned);
}

void Brightener::learn_result(const Histogram& after, std::uint64_t clipped) {
  tone_.after = after.summary();
  forecast_.clipped = std::min(clipped, forecast_.samples);
}

bool Brightener::has_chosen_excess() {
  // A frame that follows its neighbours into white or black is as it should be.
  if (aim() == nullptr || aim()->method == Aim::Method::exposure || !tone_.after) return false;
  const Histogram& histogram = survey_.histogram;
  const ToneTable& chosen = table(histogram.depth());
  const unsigned max = histogram.max_sample();
  std::uint64_t lost = 0;
  for (unsigned value = 0; value <= max; ++value) {
    const bool is_lost = (is_nearly_white(chosen[value], max) && !is_nearly_white(value, max)) ||
                         (is_nearly_black(chosen[value], max) && !is_nearly_black(value, max));
    lost += is_lost ? histogram.samples_at(value) : 0;
  }
  // A pale backdrop may be most of an image, and rightly become white.
  constexpr double extreme = 16;
  const double brightness = tone_.after->brightness;
  return 2 * lost > forecast_.samples && (brightness < extreme || brightness > 255 - extreme) &&
         std::abs(brightness - tone_.before.value_or(Measurement{}).brightness) > extreme;
}

Effect Brightener::apply(Pixels& pixels, const Worker& worker, Role role) {
  if (is_local(adjustment()) && pixels.depth < 8) pixels = pixels.with_8_bits();
  Effect effect;
  if (!shares_gain(adjustment(), pixels.shape.channels)) {
    effect.changed = adjustment() != Adjustment{} && changes_any(pixels, table(pixels.depth));
    effect.clipped = apply_table(pixels.row(0), pixels.row(0), pixels.shape, pixels.depth, worker);
    if (!is_local(adjustment())) return effect;
  }
  Edit stages = edit(pixels.shape, pixels.depth);
  if (role == Role::thumbnail) stages.adjustment.denoise = 0;
  Surroundings own;
  if (adjustment().shadows != 0 && (role != Role::main || !survey_.is_one_scene)) {
    own = fit_surroundings(miniature_of(pixels, worker), *stages.light, adjustment().exposure);
    stages.surroundings = &own;
  }
  effect.add(apply_edit(stages, pixels, worker));
  return effect;
}

std::uint64_t Brightener::apply_table(const void* in, void* out, ImageShape shape, unsigned depth,
                                      const Worker& worker) {
  ToneJob job{in, out, shape, &table(depth)};
  Buffer original;  // The reference needs an input that the result overwrites.
  if (worker.verifies && in == out) {
    original = Buffer::copy_of({static_cast<const std::uint8_t*>(in), job.bytes_moved() / 2});
    job.in = original.data();
  }
  const std::uint64_t clipped = worker.backend.run(job, worker.report);
  if (worker.verifies) {
    const Stage stage("verify", worker.report.timing_ms.verify);
    note_verdict(worker.report, find_mismatch(job, depth, adjustment(), curve()));
  }
  return clipped;
}

}  // namespace cudakit
