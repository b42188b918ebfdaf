#include "api/correction.hpp"
#include "api/image_run.hpp"
#include "base/errors.hpp"
#include "cudakit/image.hpp"

namespace cudakit {
namespace {

void check_channels(ImageShape shape) {
  if (shape.channels < 1 || shape.channels > 4)
    fail_usage("an image has 1 to 4 channels, not {}", shape.channels);
}

template <class Sample>
Pixels copy_of(std::span<const Sample> samples, ImageShape shape) {
  return {shape, 8 * sizeof(Sample),
          Buffer::copy_of(
              {reinterpret_cast<const std::uint8_t*>(samples.data()), samples.size_bytes()})};
}

template <class Sample>
Report measure_in_memory(std::span<const Sample> in, ImageShape shape, const Correction& correction,
                         const Options& options) {
  Run run(operation_of(Family::brighten), options);
  return run.perform([&] {
    if (std::holds_alternative<Deflicker>(correction))
      fail_usage("@deflicker needs the frames on either side, so it takes files");
    Brightener brightener(rule_of(correction, {}, run).tone, options.verify.value_or(false),
                          Purpose::measure);
    check_channels(shape);
    const HistogramJob job{in.data(), shape, 8 * sizeof(Sample)};
    if (in.size() / shape.channels != job.pixels() || in.size() % shape.channels != 0) {
      fail("the sizes differ: the shape has {} pixels of {} samples, and the input {} samples",
           job.pixels(), shape.channels, in.size());
    }
    run.choose_device(preference_in_memory(job.bytes_moved()));
    run.plan(gpu::problem_of(job));
    if (options.dry_run) return;
    const Worker worker{run.backend(), run.pool(), run.report(), brightener.verifies()};
    ImageSurvey survey{count_samples(job, worker)};
    Pixels pixels = brightener.may_need_stages(shape.channels) ? copy_of(in, shape) : Pixels{};
    if (brightener.needs_miniature()) survey.miniature = miniature_of(pixels, worker);
    brightener.learn(std::move(survey), run.pool());
    if (brightener.awaits_result()) {
      const Effect effect = brightener.apply(pixels, worker);
      brightener.learn_result(count_samples({pixels.row(0), shape, pixels.depth}, worker),
                              effect.clipped);
    }
    ImageResult& result = run.report().image.emplace(brightener.forecast());
    result.pixels = job.pixels();
    result.tone = brightener.tone();
    if (!brightener.miss().empty()) run.log().warn(brightener.miss());
  });
}

template <class Sample>
Report in_memory(std::span<const Sample> in, std::span<Sample> out, ImageShape shape,
                 const Adjustment& adjustment, const Options& options) {
  Run run(operation_of(Family::brighten), options);
  return run.perform([&] {
    constexpr unsigned depth = 8 * sizeof(Sample);
    Brightener brightener(adjustment, options.verify.value_or(false));
    check_channels(shape);
    const HistogramJob job{in.data(), shape, depth};
    const std::uint64_t samples = job.pixels() * shape.channels;
    if (in.size() / shape.channels != job.pixels() || in.size() != samples ||
        out.size() != in.size()) {
      fail("the sizes differ: the shape has {} samples, the input {} and the output {}", samples,
           in.size(), out.size());
    }
    run.choose_device(preference_in_memory(2 * job.bytes_moved()));
    run.plan(first_problem(adjustment, shape, depth));
    if (options.dry_run) return;
    const Worker worker{run.backend(), run.pool(), run.report(), brightener.verifies()};
    ImageResult& result =
        run.report().image.emplace(job.pixels(), job.pixels() * colour_channels(shape.channels));
    if (is_table(adjustment, shape.channels)) {
      result.clipped = brightener.apply_table(in.data(), out.data(), shape, depth, worker);
    } else if (!in.empty()) {
      Pixels pixels = copy_of(in, shape);
      if (brightener.awaits_survey())
        brightener.learn({count_samples(job, worker), miniature_of(pixels, worker)}, run.pool());
      result.clipped = brightener.apply(pixels, worker).clipped;
      std::copy_n(pixels.samples.as<Sample>(), out.size(), out.begin());
    }
  });
}

}  // namespace

Report brighten(std::span<const std::uint8_t> in, std::span<std::uint8_t> out, ImageShape shape,
                const Adjustment& adjustment, const Options& options) {
  return in_memory(in, out, shape, adjustment, options);
}

Report brighten(std::span<const std::uint16_t> in, std::span<std::uint16_t> out, ImageShape shape,
                const Adjustment& adjustment, const Options& options) {
  return in_memory(in, out, shape, adjustment, options);
}

Report measure(std::span<const std::uint8_t> in, ImageShape shape, const Correction& correction,
               const Options& options) {
  return measure_in_memory(in, shape, correction, options);
}

Report measure(std::span<const std::uint16_t> in, ImageShape shape, const Correction& correction,
               const Options& options) {
  return measure_in_memory(in, shape, correction, options);
}

}  // namespace cudakit
