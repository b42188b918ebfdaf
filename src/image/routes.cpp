#include "image/routes.hpp"

#include <algorithm>

#include "base/threads/stage.hpp"
#include "cudakit/error.hpp"
#include "image/conversion.hpp"
#include "image/pixels/reference.hpp"

namespace cudakit {
namespace {

void judge_tone(const ImageJob& job) {
  if (job.must_lose_nothing && job.brightener.has_chosen_excess())
    fail(
        "that target turns most of it white or black (to do that in place, give @backup DIR or "
        "@yes)");
  if (!job.brightener.miss().empty()) job.warn(job.brightener.miss());
}

/// For an image that is measured and not brightened.
void report_forecast(const ImageFile& file, const ImageJob& job) {
  ImageResult& totals = job.report.image.emplace(job.brightener.forecast());
  totals.pixels = static_cast<std::uint64_t>(file.info().pixels());
}

bool can_write(const ImageFormat& format, const ImageEncoding& encoding) {
  return format.device_codec != nullptr && format.device_codec->can_write(encoding);
}

/// The last step on either route: the location goes, and the metadata says the new size.
Rope with_metadata_edited(Rope output, const ImageFile& file, const ImageFormat& target,
                          const ImageJob& job) {
  const Delivery delivery = file.delivery(job);
  const ImageShape shape = file.info().shape;
  MetadataEdit edit{job.encoding.strip};
  // Each page of a TIFF has a size of its own, and has been given it.
  if (delivery.reshapes(shape) &&
      !(&target == &tiff_format && &file.format == &tiff_format && file.can_keep_form(job)))
    edit = {job.encoding.strip, delivery.delivered(shape), delivery.orientation};
  if (!edit.hides_location() && !edit.new_shape) return output;
  const Stage stage("edit metadata", job.report.timing_ms.write);
  Buffer storage;
  const Bytes written = output.flatten(storage);
  Rope edited = target.edit_metadata(written, edit, job);
  std::size_t same = 0;
  for (const Bytes part : edited.parts()) {
    if (!text_of(written.subspan(same)).starts_with(text_of(part))) break;
    same += part.size();
  }
  // A file that had nothing to remove keeps its bytes, and in place is not even written.
  if (same == written.size() && same == edited.size()) return output;
  edited.keep(std::move(storage));
  edited.keep(std::move(output));
  return edited;
}

Rope assemble(const ImageFile& file, const ImageFormat& target, DeviceImage& image,
              const ImageJob& job) {
  Rope coded = image.encoder->take_coded();
  if (image.picture) return image.encoder->codec.write_file(*image.picture, std::move(coded), job);
  const ImageShape shape = image.shape;
  job.report.image = {area_of(shape), area_of(shape) * colour_channels(shape.channels),
                      image.effect.clipped};
  if (&target != &file.format) return finish_conversion(file, target, std::move(coded), job);
  return image.decoder->rewrite(std::move(coded), image.delivery.delivered(shape),
                                image.effect.changed != 0 || image.delivery.changes(shape), job);
}

/// Measures the file again on a core, where the scalar references check each step.
std::string find_survey_mismatch(const ImageFile& file, const ImageJob& check) {
  const ImageSurvey& found = check.brightener.survey();
  const ImageSurvey expected = file.survey(check);
  if (text_of(found.miniature.samples.span()) != text_of(expected.miniature.samples.span()))
    return "its miniature is not the CPU's";
  return find_mismatch(found.histogram, expected.histogram);
}

/// Decodes the output on the CPU. A table in a lossless format is held to the scalar reference.
/// Otherwise the references check the CPU's pixels before they are encoded, and the two outputs
/// must then agree.
std::string find_device_mismatch(const ImageFile& file, const ImageFormat& target,
                                 const Rope& output, const ImageJob& job) try {
  Report of_cpu;
  const ImageJob check{job.name, job.encoding, job.brightener, job.backend,
                       job.pool, job.log,      of_cpu};
  if (job.brightener.measures()) {
    const std::string miscount = find_survey_mismatch(file, check);
    if (!miscount.empty() || job.brightener.only_measures()) return miscount;
  }
  const auto decoded = [&](const Rope& rope) {
    Buffer storage;
    return target.parse(rope.flatten(storage))->decode(check).pixels;
  };
  const Pixels found = decoded(output);
  const bool is_direct = !target.is_lossy &&
                         is_table(job.brightener.adjustment(), found.shape.channels) &&
                         !job.encoding.background && !job.turns_upright();
  const Pixels given = is_direct ? file.decode(check).pixels
                                 : decoded(&target == &file.format ? file.brighten(check)
                                                                   : convert(file, target, check));
  if (!of_cpu.mismatch.empty()) return of_cpu.mismatch;
  if (found.shape != given.shape) return "the output has another shape";
  return find_mismatch({given.row(0), found.row(0), given.shape}, given.depth,
                       is_direct ? job.brightener.adjustment() : Adjustment{},
                       job.brightener.curve());
} catch (const Error& error) {
  return error.what();
}

}  // namespace

std::uint64_t working_bytes(const ImageFile& file, const ImageFormat* target, const ImageJob& job) {
  const bool converts =
      (target != nullptr && target != &file.format) || job.encoding.codec == Codec::stb;
  const double copies =
      file.working_copies(job) + (converts ? 2 : 0) + (job.brightener.verifies() ? 1 : 0) +
      (is_local(job.brightener.adjustment()) || job.brightener.needs_miniature() ||
               job.turns_upright() || job.encoding.background
           ? 1
           : 0);
  return static_cast<std::uint64_t>(std::min(copies * file.info().decoded_bytes(), 1e18)) +
         file.bytes.size();
}

Rope brighten_on_cpu(const ImageFile& file, const ImageFormat* target, const ImageJob& job) {
  const bool is_pgm_already =
      target == &pgm_format && &file.format == &pnm_format && file.info().shape.channels == 1;
  if (target == nullptr || is_pgm_already) target = &file.format;
  const bool converts = target != &file.format || job.encoding.codec == Codec::stb;
  Brightener& brightener = job.brightener;
  job.report.image.reset();  // Of an attempt that the GPU then declined.
  if (brightener.only_measures() || (!converts && !file.measures_as_it_brightens()))
    file.measure(job);
  Rope output;
  if (brightener.only_measures()) {
    report_forecast(file, job);
  } else {
    output =
        converts || !file.can_keep_form(job) ? convert(file, *target, job) : file.brighten(job);
    output = with_metadata_edited(std::move(output), file, *target, job);
    if (brightener.awaits_result()) file.measure(job);  // The GPU had only surveyed it.
  }
  judge_tone(job);
  return output;
}

bool device_can_write(const ImageFormat* target, const ImageEncoding& encoding) {
  return std::ranges::any_of(image_formats(), [&](const ImageFormat* format) {
    return (target == nullptr || target == format) && can_write(*format, encoding);
  });
}

DeviceImage offer_to_device(const ImageFile& file, const ImageFormat* target,
                            const ImageJob& job) try {
  if (target == nullptr) target = &file.format;
  const auto lacks_codec = [](const ImageFormat& format, std::string_view condition) {
    return DeviceImage{.why_declined =
                           fmt::format("the GPU has no codec for {}{}", format.name,
                                       format.device_codec != nullptr ? condition : "")};
  };
  if (file.format.device_codec == nullptr) return lacks_codec(file.format, "");
  if (!can_write(*target, job.encoding)) return lacks_codec(*target, " with these options");
  const bool converts = target != &file.format;
  if (converts && needs_fitting(file, *target))
    return {.why_declined = fmt::format("its pixels must be changed to fit {}", target->name)};

  const ImageShape shape = file.info().shape;
  const Delivery delivery = job.brightener.only_measures() ? Delivery{} : file.delivery(job);
  const bool needs_stages =
      job.brightener.may_need_stages(shape.channels) || delivery.changes(shape);
  if (needs_stages && file.info().depth > 8)
    return {.why_declined = "its 16 bits need more than a table"};
  if (!converts && !file.can_keep_form(job)) return {.why_declined = "it must be written anew"};

  const bool rewrites = !converts && !job.brightener.only_measures();
  DeviceImage image =
      file.offer(job, rewrites ? std::optional(delivery.delivered(shape)) : std::nullopt);
  if (image.is_declined()) return image;
  image.brightener = &job.brightener;
  image.shape = shape;
  image.delivery = delivery;
  image.needs_stages = needs_stages;
  image.is_fused = image.encoder && !job.brightener.awaits_survey() && !needs_stages;
  if (!converts) return image;
  image.must_be_opaque = !target->holds_alpha && has_alpha(delivery.flattened(shape).channels);
  image.encoder = target->device_codec->encoder_for(delivery.delivered(shape), job.encoding);
  return image.encoder ? std::move(image) : lacks_codec(*target, " of this size");
} catch (const Error& error) {
  return {.why_declined = error.what()};
}

bool device_can_encode(const ImageFile& file, const ImageFormat* target, const ImageJob& job) {
  return target != nullptr && target != &file.format && can_write(*target, job.encoding) &&
         (file.info().depth <= 8 || !target->holds_16_bits);
}

DeviceImage decode_for_device(const ImageFile& file, const ImageFormat& target,
                              const ImageJob& job) try {
  Picture picture = prepare_conversion(file, target, job);
  const ImageShape shape = picture.pixels.shape;
  auto encoder =
      picture.pixels.depth == 8 ? target.device_codec->encoder_for(shape, job.encoding) : nullptr;
  if (!encoder) return {.why_declined = "it is very large"};
  return {.encoder = std::move(encoder), .picture = std::move(picture), .shape = shape};
} catch (const Error& error) {
  return {.why_declined = error.what()};
} catch (const std::bad_alloc&) {
  return {.why_declined = "the host is short of memory"};
}

Rope finish_from_device(const ImageFile& file, const ImageFormat* target, DeviceImage& image,
                        const ImageJob& job) {
  if (target == nullptr) target = &file.format;
  const char* note = ", decoded on the CPU";
  if (image.decoder) note = image.decoder->had_head_start ? ", begun on the CPU" : "";
  job.log.write(LogLevel::detail, "gpu      {}{}", job.name, note);
  if (image.decoder) image.decoder->report_flaws(job);
  Report& report = job.report;
  Rope output;
  if (job.brightener.only_measures()) {
    report_forecast(file, job);
  } else {
    output = timed("assemble", report.timing_ms.write,
                   [&] { return assemble(file, *target, image, job); });
    output = with_metadata_edited(std::move(output), file, *target, job);
  }
  judge_tone(job);
  if (job.brightener.verifies()) {
    const Stage stage("verify", report.timing_ms.verify);
    note_verdict(report, find_device_mismatch(file, *target, output, job));
  }
  return output;
}

}  // namespace cudakit
