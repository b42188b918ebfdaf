#include "api/correction.hpp"

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "image/format.hpp"

namespace cudakit {

Correction resolve_match(const Correction& correction, const ImageEncoding& encoding, Run& run) {
  const Match* match = std::get_if<Match>(&correction);
  if (match == nullptr) return correction;
  InputFile input(match->file);
  try {
    format_of(input.peek(recognition_bytes));
    const Buffer contents = input.read_rest();
    Brightener brightener(Adjustment{}, false);
    Report unused;
    const Histogram histogram = parse_image(contents.span(), encoding.max_pixels)
                                    ->histogram({match->file, encoding, brightener, run.cpu(),
                                                 run.pool(), run.log(), unused});
    if (histogram.samples() == 0) fail("it is wholly transparent, so has no brightness");
    const double brightness = std::min(histogram.summary().brightness, 255.0);
    run.log().write(LogLevel::info, "match    {} has a brightness of {:.1f}", input.name(),
                    brightness);
    return Target{brightness};
  } catch (const Error& error) {
    fail("@match {}: {}", match->file, error.what());
  }
}

ToneRule rule_of(const Correction& correction) {
  if (const auto* target = std::get_if<Target>(&correction)) return Aim{target->brightness};
  if (std::holds_alternative<Automatic>(correction))
    return Aim{.brightness = 110, .most_stops = 3, .may_darken = false};
  if (std::holds_alternative<Deflicker>(correction))
    return Aim{.spares_highlights = false, .near_enough = 0};
  return std::get<Adjustment>(correction);
}

}  // namespace cudakit
