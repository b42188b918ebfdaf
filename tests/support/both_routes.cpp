#include "support/both_routes.hpp"

#include <deque>

#include "cpu/cpu_backend.hpp"
#include "image/routes.hpp"

namespace cudakit::test {
namespace {

std::vector<double> numbers_of(const ToneReport& tone) {
  std::vector<double> numbers{tone.adjustment.exposure, tone.adjustment.lift};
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

std::vector<BothRoutes> take_both_routes(gpu::CodecDevice& device,
                                         std::span<const std::vector<std::uint8_t>> files,
                                         std::span<const ToneRule> tones,
                                         const ImageEncoding& encoding, ThreadPool& pool,
                                         bool verify) {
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
  std::vector<DeviceOffer> offers(files.size());
  pool.for_each(files.size(), [&](std::size_t k) {
    Report report;
    const ImageJob job = job_for(k, false, report);
    results[k].cpu = result_of(job, [&] {
      parsed[k] = parse_image(files[k], encoding.max_pixels);
      return brighten_on_cpu(*parsed[k], nullptr, job);
    });
    offers[k] = parsed[k] ? offer_to_device(*parsed[k], nullptr, job_for(k, true, report))
                          : DeviceOffer{.why_not = results[k].cpu.refusal};
  });

  std::vector<DeviceImage*> wave;
  const DeviceCodec* codec = nullptr;
  for (std::size_t k = 0; k < files.size(); ++k) {
    if (!offers[k].image) continue;
    wave.push_back(offers[k].image.get());
    codec = parsed[k]->format.device_codec;
  }
  const auto lane = device.open_lane(1);
  if (Report unused; codec != nullptr) codec->run(wave, *lane, pool, unused);

  pool.for_each(files.size(), [&](std::size_t k) {
    DeviceImage* image = offers[k].image.get();
    if (image == nullptr || image->why_declined != nullptr) {
      results[k].device.refusal = image == nullptr ? offers[k].why_not : image->why_declined;
      return;
    }
    const gpu::Download part = image->prepare_download();
    lane->download({&part, 1});
    Report report;
    const ImageJob job = job_for(k, true, report);
    results[k].device = result_of(job, [&] { return finish_from_device(*parsed[k], *image, job); });
  });
  return results;
}

}  // namespace cudakit::test
