#include "image/brightener.hpp"

#include <cmath>

#include "base/errors.hpp"
#include "base/threads/stage.hpp"
#include "image/reference.hpp"

namespace cudakit {
namespace {

// Far past the point where every sample clips, and far short of overflowing a double.
void require_between(fmt::format_string<> option, double value, double least, double most) {
  if (std::isnan(value) || value < least || value > most) {
    throw Error(ErrorKind::usage,
                phrase("{} {}: it must be from {:g} to {:g}", phrase(option), value, least, most),
                nullptr, first_option_in(option));
  }
}

void check(const Adjustment& adjustment) {
  require_between("@factor", adjustment.factor, 0, 1e100);
  require_between("@offset", adjustment.offset, -1e100, 1e100);
  require_between("@gamma", adjustment.gamma, 1e-100, 1e100);
  require_between("@exposure", adjustment.exposure, -1000, 1000);
}

}  // namespace

std::string describe_excess(const Adjustment& adjustment) {
  constexpr unsigned values = 256;
  constexpr unsigned nearly = 8;
  check(adjustment);
  const ToneTable table(adjustment, 8);
  unsigned white = 0;
  unsigned black = 0;
  for (unsigned value = 0; value < values; ++value) {
    white += table[value] >= values - nearly && value < values - nearly ? 1 : 0;
    black += table[value] < nearly && value >= nearly ? 1 : 0;
  }
  if (2 * (white + black) <= values) return "";
  const bool looks_like_a_percentage = adjustment.factor >= 10 && adjustment.factor <= 1000;
  return fmt::format(
      "this adjustment turns {} of the {} sample values {}, or nearly{}", white + black, values,
      black == 0   ? "white"
      : white == 0 ? "black"
                   : "white or black",
      looks_like_a_percentage ? phrase("; did you mean @factor {}%?", adjustment.factor) : "");
}

Brightener::Brightener(const Adjustment& adjustment, bool verify)
    : adjustment_(adjustment), verify_(verify) {
  check(adjustment);
}

const ToneTable& Brightener::table(unsigned depth) {
  const std::scoped_lock lock(mutex_);
  return tables_.try_emplace(depth, adjustment_, depth).first->second;
}

void Brightener::apply(Backend& backend, const void* in, void* out, ImageShape shape,
                       unsigned depth, Report& report) {
  ToneJob job{in, out, shape, &table(depth)};
  Buffer original;  // The reference needs an input that the result overwrites.
  if (verify_ && in == out) {
    original = Buffer::copy_of({static_cast<const std::uint8_t*>(in), job.bytes_moved() / 2});
    job.in = original.data();
  }
  ImageResult totals = report.image.value_or(ImageResult{});
  totals.clipped += backend.run(job, report);
  totals.pixels += job.pixels();
  totals.samples += job.pixels() * colour_channels(shape.channels);
  report.image = totals;
  if (!verify_) return;
  const Stage stage("verify", report.timing_ms.verify);
  if (report.mismatch.empty()) report.mismatch = find_mismatch(job, depth, adjustment_);
  report.verified = report.mismatch.empty();
}

}  // namespace cudakit
