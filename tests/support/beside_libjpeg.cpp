#include "support/beside_libjpeg.hpp"

#include "cpu/cpu_backend.hpp"
#include "cudakit/error.hpp"
#include "image/formats/jpeg/encoder.hpp"
#include "image/formats/jpeg/strips.hpp"

namespace cudakit::test {
namespace {

struct Recoding {
  std::string bytes;  ///< Empty if no sample changed.
  std::vector<std::string> messages;
  std::uint64_t clipped = 0;

  bool operator==(const Recoding&) const = default;
};

using Way = std::function<jpeg::Recoded(jpeg::Decoder&, const ImageJob&)>;

Recoding recode(Bytes file, bool by_libjpeg_alone, ThreadPool& pool, const Way& way) try {
  // At a quality of 100, nearly any change to a sample changes the file.
  const ImageEncoding encoding{.quality = file.size() % 2 == 0 ? std::optional(100) : std::nullopt};
  Brightener brightener(Adjustment{.factor = 1.3, .offset = -20}, false);
  cpu::CpuBackend backend(pool);
  Log log(nullptr);
  Report report;
  jpeg::Decoder decoder(file, by_libjpeg_alone);
  const jpeg::Recoded coded = way(decoder, {"", encoding, brightener, backend, pool, log, report});
  // libjpeg-turbo counts only the stray bytes that it has not read ahead.
  std::erase_if(report.warnings, [](std::string_view warning) {
    return warning.find("extraneous bytes") != warning.npos ||
           warning.find("last block") != warning.npos;
  });
  Buffer storage;
  return {coded ? std::string(text_of(coded->flatten(storage))) : "", report.warnings,
          report.image.value_or(ImageResult{}).clipped};
} catch (const Error& error) {
  return {"", {error.what()}};
}

jpeg::Recoded recode_whole(jpeg::Decoder& decoder, const ImageJob& job, bool by_libjpeg) {
  Pixels pixels = decoder.read_all(job);
  if (!job.brighten(pixels) && !job.encoding.quality) return std::nullopt;
  if (!by_libjpeg) return jpeg::encode(pixels, &decoder, job);
  jpeg::Encoder encoder(pixels.shape, &decoder, job.encoding);
  encoder.start(0);
  encoder.write(pixels, 0, pixels.shape.height);
  return jpeg::without_start_marker(encoder.finish());
}

}  // namespace

Comparison compare_with_libjpeg(Bytes file, std::uint64_t most_pixels, ThreadPool& pool) {
  try {
    const ImageShape shape = jpeg::Decoder(file).shape();
    if (area_of(shape) > most_pixels || (shape.channels != 1 && shape.channels != 3)) return {};
  } catch (const Error&) {
    return {};
  }
  const Recoding expected = recode(
      file, true, pool,
      [](jpeg::Decoder& decoder, const ImageJob& job) { return recode_whole(decoder, job, true); });
  Comparison found;
  const std::pair<const char*, Way> ways[] = {
      {"whole", [](jpeg::Decoder& decoder,
                   const ImageJob& job) { return recode_whole(decoder, job, false); }},
      {"in strips", [](jpeg::Decoder& decoder,
                       const ImageJob& job) { return jpeg::recode_in_strips(decoder, 0, job); }},
      {"fused", [&](jpeg::Decoder& decoder, const ImageJob& job) {
         std::optional<jpeg::Recoded> coded = jpeg::recode_in_bands(decoder, file.size(), job);
         found.was_fused = coded.has_value();
         return coded ? std::move(*coded) : recode_whole(decoder, job, false);
       }}};
  for (const auto& [name, way] : ways) {
    if (recode(file, false, pool, way) != expected) return {name};
  }
  return found;
}

}  // namespace cudakit::test
