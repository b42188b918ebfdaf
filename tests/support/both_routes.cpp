#include "support/both_routes.hpp"

#include <deque>

#include "cpu/cpu_backend.hpp"
#include "image/device_wave.hpp"
#include "image/routes.hpp"

namespace cudakit::test {
namespace {

std::vector<double> numbers_of(const ToneReport& tone) {
  std::vector<double> numbers{tone.adjustment.exposure, tone.adjustment.lift,
                              tone.adjustment.shadows, tone.adjustment.denoise};
  for (const std::optional<Measurement>& each : {tone.before, tone.after}) {
    if (each)
      numbers.insert(numbers.end(), {each->brightness, each->p1, each->median, each->p99,
                                     each->black, each->white});
  }
  return numbers;
}

template <class Produce>
RouteResult result_of(const ImageJob& job, const Produce& produce) try {
  Buffer storage;
  const Rope rope = produce();
  const Bytes bytes = rope.flatten(storage);
  if (!job.report.verified.value_or(true)) throw std::logic_error(job.report.mismatch);
  return {"",
          {bytes.begin(), bytes.end()},
          job.report.image.value_or(ImageResult{}).clipped,
          job.report.warnings,
          numbers_of(job.brightener.tone())};
} catch (const Error& error) {
  return {error.what(), {}, 0, {}, {}};
}

}  // namespace

bool has_the_same_pixels(RouteResult a, RouteResult b) {
  if (a == b) return true;
  if (a.output.empty() || b.output.empty()) return false;
  ThreadPool pool(1);
  Brightener brightener(Adjustment{}, false);
  cpu::CpuBackend backend(pool);
  Log log(nullptr);
  for (RouteResult* result : {&a, &b}) {
    Report report;
    const Pixels pixels = parse_image(result->output, UINT64_MAX)
                              ->decode({"", {}, brightener, backend, pool, log, report})
                              .pixels;
    const Bytes samples = pixels.samples.span().first(pixels.count() * pixels.pixel_bytes());
    result->output.assign(samples.begin(), samples.end());
    result->warnings.push_back(fmt::format("{} wide", pixels.shape.width));
    std::ranges::move(report.warnings, std::back_inserter(result->warnings));
  }
  return a == b;
}

std::vector<BothRoutes> take_both_routes(gpu::CodecDevice& device,
                                         std::span<const std::vector<std::uint8_t>> files,
                                         std::span<const ToneRule> tones,
                                         const ImageEncoding& encoding, ThreadPool& pool,
                                         bool verify, const ImageFormat* target) {
  std::deque<Brightener> brighteners;
  for (std::size_t k = 0; k < 2 * files.size(); ++k)
    brighteners.emplace_back(tones[k / 2 % tones.size()], verify);
  cpu::CpuBackend backend(pool);
  Log log(nullptr);
  const std::string name;
  const auto job_for = [&](std::size_t k, bool on_device, Report& report) {
    return ImageJob{name,    encoding, brighteners[2 * k + (on_device ? 1 : 0)],
                    backend, pool,     log,
                    report,  false,    k % 2 == 0};
  };

  std::vector<BothRoutes> results(files.size());
  std::vector<std::unique_ptr<ImageFile>> parsed(files.size());
  std::vector<DeviceImage> offers(files.size());
  std::vector<Report> reports(files.size());
  pool.for_each(files.size(), [&](std::size_t k) {
    Report report;
    const ImageJob job = job_for(k, false, report);
    results[k].cpu = result_of(job, [&] {
      parsed[k] = parse_image(files[k], encoding.max_pixels);
      return brighten_on_cpu(*parsed[k], target, job);
    });
    const ImageJob on_device = job_for(k, true, reports[k]);
    offers[k] = parsed[k] ? offer_to_device(*parsed[k], target, on_device)
                          : DeviceImage{.why_declined = results[k].cpu.refusal};
    if (parsed[k] && offers[k].is_declined() && device_can_encode(*parsed[k], target, on_device))
      offers[k] = decode_for_device(*parsed[k], *target, on_device);
  });

  std::map<WaveKind, std::vector<DeviceImage*>> waves;
  for (DeviceImage& image : offers) {
    if (!image.is_declined()) waves[wave_kind(image)].push_back(&image);
  }
  const auto lane = device.open_lane(1);
  for (const auto& [kind, wave] : waves) {
    Report unused;
    run_wave(wave, *lane, pool, unused);
    std::vector<gpu::Download> parts;
    for (DeviceImage* image : wave) {
      if (!image->is_declined()) parts.push_back(image->encoder->prepare_download());
    }
    lane->download(parts);
  }

  pool.for_each(files.size(), [&](std::size_t k) {
    results[k].device.is_declined = offers[k].is_declined();
    results[k].device.refusal = offers[k].why_declined;
    if (results[k].device.is_declined) return;
    const ImageJob job = job_for(k, true, reports[k]);
    results[k].device =
        result_of(job, [&] { return finish_from_device(*parsed[k], target, offers[k], job); });
  });
  return results;
}

}  // namespace cudakit::test
