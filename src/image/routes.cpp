#include "image/routes.hpp"

#include <algorithm>

#include "base/threads/stage.hpp"
#include "cudakit/error.hpp"
#include "image/conversion.hpp"
#include "image/reference.hpp"

namespace cudakit {
namespace {

void judge_tone(const ImageJob& job) {
  if (job.must_lose_nothing && job.brightener.has_chosen_excess())
    fail(
        "that target turns most of it white or black (to do that in place, give @backup DIR or "
        "@yes)");
  if (const std::string miss = job.brightener.describe_miss(); !miss.empty()) job.warn(miss);
}

/// For an image that is measured and not brightened.
void report_forecast(const ImageFile& file, const ImageJob& job) {
  ImageResult& totals = job.report.image.emplace(job.brightener.forecast());
  totals.pixels = static_cast<std::uint64_t>(file.info().pixels());
}

bool can_write(const ImageFormat& format, const ImageEncoding& encoding) {
  return format.device_codec != nullptr && format.device_codec->can_write(encoding);
}

/// Decodes the output on the CPU, and holds it to the scalar reference. For a lossy format the
/// reference checks the CPU's pixels before they are encoded, and the two outputs must then agree.
std::string find_device_mismatch(const ImageFile& file, const Rope& output,
                                 const ImageJob& job) try {
  Report of_cpu;
  const ImageJob check{job.name, job.encoding, job.brightener, job.backend,
                       job.pool, job.log,      of_cpu};
  if (job.brightener.measures()) {
    const std::string miscount = find_mismatch(job.brightener.histogram(), file.histogram(check));
    if (!miscount.empty() || job.brightener.only_measures()) return miscount;
  }
  const auto decoded = [&](const Rope& rope) {
    Buffer storage;
    return file.format.parse(rope.flatten(storage))->decode(check).pixels;
  };
  const Pixels found = decoded(output);
  const bool lossy = file.format.is_lossy;
  const Pixels given = lossy ? decoded(file.brighten(check)) : file.decode(check).pixels;
  if (!of_cpu.mismatch.empty()) return of_cpu.mismatch;
  if (found.shape != given.shape) return "the output has another shape";
  return find_mismatch({given.row(0), found.row(0), given.shape}, given.depth,
                       lossy ? Adjustment{} : job.brightener.adjustment(), job.brightener.curve());
} catch (const Error& error) {
  return error.what();
}

}  // namespace

std::uint64_t working_bytes(const ImageFile& file, const ImageFormat* target, const ImageJob& job) {
  const bool converts =
      (target != nullptr && target != &file.format) || job.encoding.codec == Codec::stb;
  const double copies =
      file.working_copies(job) + (converts ? 2 : 0) + (job.brightener.verifies() ? 1 : 0);
  return static_cast<std::uint64_t>(std::min(copies * file.info().decoded_bytes(), 1e18)) +
         file.bytes.size();
}

Rope brighten_on_cpu(const ImageFile& file, const ImageFormat* target, const ImageJob& job) {
  const bool is_pgm_already =
      target == &pgm_format && &file.format == &pnm_format && file.info().shape.channels == 1;
  if (target == nullptr || is_pgm_already) target = &file.format;
  const bool converts = target != &file.format || job.encoding.codec == Codec::stb;
  Brightener& brightener = job.brightener;
  if (brightener.awaits_histogram() &&
      (brightener.only_measures() || (!converts && !file.measures_as_it_brightens())))
    brightener.learn(file.histogram(job));
  Rope output;
  if (brightener.only_measures()) {
    report_forecast(file, job);
  } else {
    output = converts ? convert(file, *target, job) : file.brighten(job);
  }
  judge_tone(job);
  return output;
}

bool device_can_write(const ImageFormat* target, const ImageEncoding& encoding) {
  return std::ranges::any_of(image_formats(), [&](const ImageFormat* format) {
    return (target == nullptr || target == format) && can_write(*format, encoding);
  });
}

DeviceOffer offer_to_device(const ImageFile& file, const ImageFormat* target,
                            const ImageJob& job) try {
  if (target != nullptr && target != &file.format) return {.why_not = "it is being converted"};
  if (can_write(file.format, job.encoding)) return file.offer(job);
  return {.why_not = fmt::format("the GPU has no codec for {}{}", file.format.name,
                                 file.format.device_codec != nullptr ? " with these options" : "")};
} catch (const Error& error) {
  return {.why_not = error.what()};
}

Rope finish_from_device(const ImageFile& file, DeviceImage& image, const ImageJob& job) {
  job.log.write(LogLevel::detail, "gpu      {}{}", job.name,
                image.had_head_start ? ", begun on the CPU" : "");
  Report& report = job.report;
  Rope output;
  if (job.brightener.only_measures()) {
    report_forecast(file, job);
  } else {
    const ImageShape shape = file.info().shape;
    const std::uint64_t pixels = std::uint64_t{shape.width} * shape.height;
    report.image = {pixels, pixels * colour_channels(shape.channels), image.effect.clipped};
    output = timed("assemble", report.timing_ms.write, [&] { return image.assemble(job); });
  }
  judge_tone(job);
  if (job.brightener.verifies()) {
    const Stage stage("verify", report.timing_ms.verify);
    note_verdict(report, find_device_mismatch(file, output, job));
  }
  return output;
}

}  // namespace cudakit
