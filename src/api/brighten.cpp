#include "api/run.hpp"
#include "base/errors.hpp"
#include "cudakit/image.hpp"

#include "image/brightener.hpp"

namespace cudakit {
namespace {

template <class Sample>
Report in_memory(std::span<const Sample> in, std::span<Sample> out, ImageShape shape,
                 const Adjustment& adjustment, const Options& options) {
  Run run(operation_of(Family::brighten), options);
  return run.perform([&] {
    constexpr unsigned depth = 8 * sizeof(Sample);
    Brightener brightener(adjustment, options.verify.value_or(false));
    if (shape.channels < 1 || shape.channels > 4) {
      fail_usage("an image has 1 to 4 channels, not {}", shape.channels);
    }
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

}  // namespace cudakit
