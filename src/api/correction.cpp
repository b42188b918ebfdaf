#include "api/correction.hpp"

#include "base/errors.hpp"
#include "image/format.hpp"
#include "image/pixels/choosing/metering.hpp"

namespace cudakit {
namespace {

Aim aim_of(const Match& match, const ImageEncoding& encoding, Run& run) {
  InputFile input(match.file);
  try {
    format_of(input.peek(recognition_bytes));
    const Buffer contents = input.read_rest();
    Brightener brightener(Aim{.method = Aim::Method::none}, false);
    Report unused;
    const ImageSurvey survey =
        parse_image(contents.span(), encoding.max_pixels)
            ->survey({match.file, encoding, brightener, run.cpu(), run.pool(), run.log(), unused});
    if (survey.histogram.samples() == 0) fail("it is wholly transparent, so has no brightness");
    Aim aim{.brightness = std::min(survey.histogram.summary().brightness, 255.0),
            .choosing = match.choosing,
            .needs_backdrop = match.meter == Meter::backdrop};
    const std::optional<Backdrop> backdrop = find_backdrop(survey.miniature);
    if (backdrop && !backdrop->is_transparent && match.meter != Meter::mean)
      aim.backdrop = backdrop->brightness;
    if (aim.needs_backdrop && !aim.backdrop)
      fail("it has no plain, lit backdrop to measure; use @meter mean");
    run.log().write(LogLevel::info, "match    {} has a brightness of {:.1f}{}", input.name(),
                    aim.brightness,
                    aim.backdrop ? fmt::format(", and a backdrop of {:.1f}", *aim.backdrop) : "");
    return aim;
  } catch (const Error& error) {
    fail("@match {}: {}", match.file, error.what());
  }
}

}  // namespace

batch::Rule rule_of(const Correction& correction, const ImageEncoding& encoding, Run& run) {
  if (const auto* match = std::get_if<Match>(&correction)) return {aim_of(*match, encoding, run)};
  if (const auto* target = std::get_if<Target>(&correction)) {
    Aim aim{.brightness = target->brightness, .choosing = target->choosing};
    aim.needs_backdrop = target->meter == Meter::backdrop;
    if (aim.needs_backdrop) aim.backdrop = target->brightness;
    return {aim};
  }
  if (const auto* automatic = std::get_if<Automatic>(&correction))
    return {Aim{.method = Aim::Method::automatic, .choosing = automatic->choosing}};
  if (const auto* deflicker = std::get_if<Deflicker>(&correction)) {
    if (deflicker->frames < 2)
      fail_usage("@deflicker {}: a mean of frames needs at least 2, such as 15", deflicker->frames);
    return {Aim{.method = Aim::Method::exposure, .choosing = deflicker->choosing},
            deflicker->frames};
  }
  return {std::get<Adjustment>(correction)};
}

}  // namespace cudakit
