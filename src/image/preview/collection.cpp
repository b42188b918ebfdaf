#include "image/preview/collection.hpp"

#include <cmath>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"
#include "cpu/cpu_backend.hpp"
#include "image/metadata/file_curve.hpp"
#include "image/metadata/orientation.hpp"
#include "image/preview/mark.hpp"
#include "image/preview/resize.hpp"

namespace cudakit::sheet {
namespace {

std::string describe(const Adjustment& adjustment) {
  const auto stops = [](double value) {
    return fmt::format("{:+.{}f}", value, std::abs(value) < 0.005 ? 3 : 2);
  };
  std::vector<std::string> parts;
  if (adjustment.exposure != 0) parts.push_back("exposure " + stops(adjustment.exposure));
  if (adjustment.lift != 0) parts.push_back("lift " + stops(adjustment.lift));
  if (adjustment.shadows != 0) parts.push_back("shadows " + stops(adjustment.shadows));
  if (adjustment.gamma != 1) parts.push_back(fmt::format("gamma {:g}", adjustment.gamma));
  if (adjustment.factor != 1) parts.push_back(fmt::format("factor {:g}", adjustment.factor));
  if (adjustment.offset != 0) parts.push_back(fmt::format("offset {:+g}", adjustment.offset));
  if (adjustment.denoise != 0) parts.push_back(fmt::format("denoise {:.2g}", adjustment.denoise));
  return parts.empty() ? "unchanged" : join(parts, ", ");
}

std::string title_of(const Correction& correction) {
  if (const auto* target = std::get_if<Target>(&correction))
    return fmt::format("Brought to a brightness of {:g}", target->brightness);
  if (const auto* match = std::get_if<Match>(&correction))
    return "Matched to " + match->file.substr(match->file.rfind('/') + 1);
  if (const auto* deflicker = std::get_if<Deflicker>(&correction))
    return fmt::format("Deflickered over {} frames", deflicker->frames);
  return std::holds_alternative<Automatic>(correction) ? "Automatic brightness"
                                                       : "Before and after";
}

Readout readout_of(const Histogram& histogram) {
  Readout readout{{}, histogram.summary().brightness};
  const double each = histogram.colours() / std::max(static_cast<double>(histogram.samples()), 1.0);
  for (unsigned colour = 0; colour < readout.shares.size(); ++colour) {
    for (unsigned value = 0; value <= histogram.max_sample(); ++value) {
      const unsigned level = histogram.depth() > 8 ? value >> (histogram.depth() - 8)
                                                   : value * 255 / histogram.max_sample();
      readout.shares[colour][level] +=
          each * static_cast<double>(histogram.at(colour % histogram.colours(), value));
    }
  }
  return readout;
}

/// Gives a thumbnail the adjustment of a picture that is many times its size.
void brighten_thumbnail(Pixels& thumbnail, Adjustment adjustment,
                        const std::shared_ptr<const TransferCurve>& curve, const Worker& worker) {
  adjustment.denoise = 0;  // Shrinking has smoothed the noise away.
  Brightener brightener(adjustment, false, Purpose::brighten, curve);
  if (brightener.awaits_survey()) {
    brightener.learn({count_samples({thumbnail.row(0), thumbnail.shape, thumbnail.depth}, worker),
                      miniature_of(thumbnail, worker)},
                     worker.pool);
  }
  brightener.apply(thumbnail, worker);
}

/// The result of a stage is counted in a sample of the pixels, where one picture is the whole file.
Histogram histogram_after(const Pixels& pixels, const ImageFile& file, const ImageJob& job) {
  Brightener& brightener = job.brightener;
  const ImageSurvey& survey = brightener.survey();
  if (!brightener.awaits_result())
    return survey.histogram.after(brightener.table(survey.histogram.depth()));
  if (file.info().animated) return file.measure(job);
  Pixels sample =
      brightener.needs_miniature() ? survey.miniature.copy() : miniature_of(pixels, job.worker());
  brightener.apply(sample, job.worker(), Role::thumbnail);
  Histogram after = job.count(sample);
  brightener.learn_result(after, brightener.forecast().clipped);
  return after;
}

/// The adjustment is chosen from the whole image, as a real run chooses it. A large image would
/// take as long to brighten as in that run, so only its thumbnail is.
Pair pair_of(const batch::Item& item, const ImageFile& file, const ImageJob& job, std::size_t pairs,
             std::optional<Rgb> background) {
  constexpr std::size_t most_brightened_whole = 1 << 20;
  Brightener& brightener = job.brightener;
  Pixels pixels = file.decode(job).pixels;
  if (brightener.awaits_survey()) {
    const bool is_as_stored = file.measures_as_it_brightens() && file.info().depth == pixels.depth;
    brightener.learn(is_as_stored ? job.survey(pixels) : file.survey(job), job.pool);
  }
  const Readout after = readout_of(histogram_after(pixels, file, job));
  const auto as_shown = [&](Pixels image) {
    image = reduced(std::move(image), pairs);
    apply_edit({.delivery = {.orientation = orientation_in(bytes_of(file.metadata().exif))}}, image,
               job.worker());
    return image;
  };
  std::shared_ptr<Pixels> result;
  if (pixels.count() <= most_brightened_whole) {
    result = std::make_shared<Pixels>(pixels.copy());
    brightener.apply(*result, job.worker());
    *result = as_shown(std::move(*result));
  }
  const auto brighten = [result, adjustment = brightener.adjustment(),
                         curve =
                             brightener.curve() != nullptr ? curve_of(file.metadata()) : nullptr,
                         background, &pool = job.pool](Pixels& thumbnail) {
    cpu::CpuBackend backend(pool);
    Report unused;
    if (result) {
      thumbnail = resized(*result, size_of(thumbnail));
    } else {
      brighten_thumbnail(thumbnail, adjustment, curve, {backend, pool, unused});
    }
    apply_edit({.delivery = {background}}, thumbnail, {backend, pool, unused});
  };
  return {std::string(item.name()),
          describe(brightener.adjustment()),
          as_shown(std::move(pixels)),
          brighten,
          readout_of(brightener.survey().histogram),
          after};
}

}  // namespace

Collection::Collection(std::string path, batch::Plan& plan, const ImageFiles& request,
                       const batch::Flicker* film)
    : path_(std::move(path)),
      format_(path_ == "-" ? &png_format : format_named_by(path_)),
      background_(request.encoding.background),
      film_(film) {
  if (format_ != &png_format && format_ != &jpeg_format)
    fail_usage("@preview {}: the sheet is a .png or a .jpg", path_);
  if (const auto identity = path_ == "-" ? std::nullopt : identify_file(path_)) {
    // A forgotten name would otherwise cost the first photo.
    if (!is_sheet(path_) && InputFile(path_).remaining() > 0)
      fail_usage("@preview {}: that file exists, and is not a sheet; choose another name", path_);
    for (batch::Item& item : plan.items) {
      if (identify_file(item.file.input) == identity) item.settle(FileStatus::skipped, why_skipped);
    }
  }
  check_writable(path_);
  batch::keep_shard(plan, request.shard);
  std::erase_if(plan.items, [](const batch::Item& item) {
    return !item.pending && item.file.status == FileStatus::skipped;
  });
  images_ = plan.items.size();
  // Under a film's chart, a few frames are enough.
  const std::size_t count = std::min(images_, film != nullptr ? most_pairs / 3 : most_pairs);
  std::vector<std::size_t> numbers(images_);
  std::ranges::transform(plan.items, numbers.begin(), &batch::Item::number);
  std::ranges::sort(numbers, {}, [&](std::size_t number) { return place_of(number); });
  for (std::size_t k = 0; k < count; ++k)
    picked_.insert(numbers[k * (images_ - 1) / std::max<std::size_t>(count - 1, 1)]);
  if (film == nullptr)
    std::erase_if(plan.items,
                  [&](const batch::Item& item) { return !picked_.contains(item.number); });
  for (const batch::Item& item : plan.items) permissions_ &= item.permissions;
  plan.target = format_;  // It needs as much memory as a conversion.
}

void Collection::add(const batch::Item& item, const ImageFile& file, const ImageJob& job) {
  std::optional<Pair> pair;
  if (picked_.contains(item.number)) pair = pair_of(item, file, job, picked_.size(), background_);
  file.measure(job);
  const ToneReport& tone = job.brightener.tone();
  const std::scoped_lock lock(mutex_);
  if (pair) pairs_[place_of(item.number)] = std::move(*pair);
  if (film_ != nullptr && tone.before && tone.after)
    points_[place_of(item.number)] = {tone.before->brightness, tone.after->brightness};
}

void Collection::write(const Correction& correction, Backend& backend, ThreadPool& pool, Log& log) {
  if (pairs_.empty()) fail("@preview {}: there is no image to show", path_);
  std::vector<Pair> pairs;
  pairs.reserve(pairs_.size());
  for (auto& [place, pair] : pairs_) pairs.push_back(std::move(pair));
  const std::string count = pairs.size() == images_
                                ? counted(images_, "image")
                                : fmt::format("{} of {} images", pairs.size(), images_);
  std::vector<FramePoint> film;
  film.reserve(points_.size());
  for (const auto& [place, point] : points_) film.push_back(point);
  Brightener unchanged(Adjustment{}, false);
  Log silent(nullptr);
  Report unused;
  OutputFile file(path_, {permissions_});
  file.write(format_->encode(
      {draw_sheet(title_of(correction), count + ". Brightness is from 0 to 255.", pairs, film),
       mark()},
      {path_, {}, unchanged, backend, pool, silent, unused}));
  file.commit();
  log.write(LogLevel::info, "preview  {}, in {}", count, path_);
}

}  // namespace cudakit::sheet
