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

/// It outlives the file's own brightener.
std::function<void(Pixels&)> thumbnail_brightener(const ImageFile& file, const ImageJob& job) {
  Adjustment adjustment = job.brightener.adjustment();
  adjustment.denoise = 0;  // Shrinking has smoothed the noise away.
  auto curve = job.brightener.curve() != nullptr ? curve_of(file.metadata()) : nullptr;
  return [adjustment, curve, &pool = job.pool](Pixels& thumbnail) {
    cpu::CpuBackend backend(pool);
    Report unused;
    const Worker worker{backend, pool, unused};
    Brightener brightener(adjustment, false, Purpose::brighten, curve);
    if (brightener.awaits_survey()) {
      brightener.learn({count_samples({thumbnail.row(0), thumbnail.shape, thumbnail.depth}, worker),
                        miniature_of(thumbnail, worker)},
                       pool);
    }
    brightener.apply(thumbnail, worker);
  };
}

/// The adjustment is chosen from the whole image, as a real run chooses it, but it is applied only
/// to small copies.
Pair pair_of(const batch::Item& item, const ImageFile& file, const ImageJob& job,
             std::size_t pairs) {
  Brightener& brightener = job.brightener;
  Pixels pixels = file.decode(job).pixels;
  const bool is_as_stored = file.measures_as_it_brightens() && file.info().depth == pixels.depth;
  if (brightener.awaits_survey())
    brightener.learn(is_as_stored ? job.survey(pixels) : file.survey(job), job.pool);
  const Histogram& before = brightener.survey().histogram;
  Histogram after = before.after(brightener.table(before.depth()));
  if (brightener.awaits_result()) {
    Pixels sample = is_as_stored && brightener.needs_miniature()
                        ? brightener.survey().miniature.copy()
                        : miniature_of(pixels, job.worker());
    brightener.apply(sample, job.worker(), Role::thumbnail);
    after = job.count(sample);
    brightener.learn_result(after, brightener.forecast().clipped);
  }
  Pixels small = reduced(std::move(pixels), pairs);
  apply_edit({.delivery = {.orientation = orientation_in(bytes_of(file.metadata().exif))}}, small,
             job.worker());
  return {std::string(item.name()), describe(brightener.adjustment()),
          std::move(small),         thumbnail_brightener(file, job),
          readout_of(before),       readout_of(after)};
}

}  // namespace

Collection::Collection(std::string path, batch::Plan& plan, Shard shard, const batch::Flicker* film)
    : path_(std::move(path)),
      format_(path_ == "-" ? &png_format : format_named_by(path_)),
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
  batch::keep_shard(plan, shard);
  std::erase_if(plan.items, [](const batch::Item& item) {
    return !item.pending && item.file.status == FileStatus::skipped;
  });
  images_ = plan.items.size();
  // Under a film's chart, a few frames are enough.
  const std::size_t count = std::min(images_, film != nullptr ? most_pairs / 3 : most_pairs);
  for (std::size_t k = 0; k < count; ++k)
    picked_.insert(plan.items[k * (images_ - 1) / std::max<std::size_t>(count - 1, 1)].number);
  if (film == nullptr)
    std::erase_if(plan.items,
                  [&](const batch::Item& item) { return !picked_.contains(item.number); });
  for (const batch::Item& item : plan.items) permissions_ &= item.permissions;
  plan.target = format_;  // It needs as much memory as a conversion.
}

void Collection::add(const batch::Item& item, const ImageFile& file, const ImageJob& job) {
  std::optional<Pair> pair;
  if (picked_.contains(item.number)) pair = pair_of(item, file, job, picked_.size());
  file.measure(job);
  const ToneReport& tone = job.brightener.tone();
  const std::scoped_lock lock(mutex_);
  if (pair) pairs_[item.number] = std::move(*pair);
  if (film_ != nullptr && tone.before && tone.after)
    points_[film_->place_of(item.number)] = {tone.before->brightness, tone.after->brightness};
}

void Collection::write(const Correction& correction, Backend& backend, ThreadPool& pool, Log& log) {
  if (pairs_.empty()) fail("@preview {}: there is no image to show", path_);
  std::vector<Pair> pairs;
  pairs.reserve(pairs_.size());
  for (auto& [number, pair] : pairs_) pairs.push_back(std::move(pair));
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
