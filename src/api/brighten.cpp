#include "api/correction.hpp"
#include "base/errors.hpp"
#include "cudakit/image.hpp"

namespace cudakit {
namespace {

void check_channels(ImageShape shape) {
  if (shape.channels < 1 || shape.channels > 4)
    fail_usage("an image has 1 to 4 channels, not {}", shape.channels);
}

template <class Sample>
Report measure_in_memory(std::span<const Sample> in, ImageShape shape, const Correction& correction,
                         const Options& options) {
  Run run(operation_of(Family::brighten), options);
  return run.perform([&] {
    if (std::holds_alternative<Deflicker>(correction))
      fail_usage("@deflicker needs the frames on either side, so it takes files");
    Brightener brightener(rule_of(resolve_match(correction, {}, run)),
                          options.verify.value_or(false), Purpose::measure);
    check_channels(shape);
    const HistogramJob job{in.data(), shape, 8 * sizeof(Sample)};
    if (in.size() / shape.channels != job.pixels() || in.size() % shape.channels != 0) {
      fail("the sizes differ: the shape has {} pixels of {} samples, and the input {} samples",
           job.pixels(), shape.channels, in.size());
    }
    run.choose_device(preference_in_memory(job.bytes_moved()));
    run.plan(gpu::problem_of(job));
    if (options.dry_run) return;
    brightener.learn(brightener.count(run.backend(), job, run.report()));
    ImageResult& result = run.report().image.emplace(brightener.forecast());
    result.pixels = job.pixels();
    result.tone = brightener.tone();
    if (const std::string miss = brightener.describe_miss(); !miss.empty()) run.log().warn(miss);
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
    const ToneJob job{in.data(), out.data(), shape, &brightener.table(depth)};
    if (in.size() / shape.channels != job.pixels() || in.size() != job.samples() ||
        out.size() != in.size()) {
      fail("the sizes differ: the shape has {} samples, the input {} and the output {}",
           job.samples(), in.size(), out.size());
    }
    run.choose_device(preference_in_memory(job.bytes_moved()));
    run.plan(gpu::problem_of(job));
    if (!options.dry_run)
      brightener.apply(run.backend(), job.in, job.out, shape, depth, run.report());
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
