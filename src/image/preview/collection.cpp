#include "image/preview/collection.hpp"

#include <cmath>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"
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
  if (adjustment.gamma != 1) parts.push_back(fmt::format("gamma {:g}", adjustment.gamma));
  if (adjustment.factor != 1) parts.push_back(fmt::format("factor {:g}", adjustment.factor));
  if (adjustment.offset != 0) parts.push_back(fmt::format("offset {:+g}", adjustment.offset));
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

View view_of(const Pixels& pixels, const Histogram& histogram, std::size_t pairs) {
  View view{thumbnail_of(pixels, pairs), {}, histogram.summary().brightness};
  const double each = histogram.colours() / std::max(static_cast<double>(histogram.samples()), 1.0);
  for (unsigned colour = 0; colour < view.shares.size(); ++colour) {
    for (unsigned value = 0; value <= histogram.max_sample(); ++value) {
      const unsigned level = histogram.depth() > 8 ? value >> (histogram.depth() - 8)
                                                   : value * 255 / histogram.max_sample();
      view.shares[colour][level] +=
          each * static_cast<double>(histogram.at(colour % histogram.colours(), value));
    }
  }
  return view;
}

}  // namespace

Collection::Collection(std::string path, batch::Plan& plan, Shard shard)
    : path_(std::move(path)), format_(path_ == "-" ? &png_format : format_named_by(path_)) {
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
  picked_ = std::min(images_, most_pairs);
  for (std::size_t k = 0; k < picked_; ++k)
    std::swap(plan.items[k], plan.items[k * (images_ - 1) / std::max<std::size_t>(picked_ - 1, 1)]);
  plan.items.resize(picked_);
  for (const batch::Item& item : plan.items) permissions_ &= item.permissions;
  plan.target = format_;  // It needs as much memory as a conversion.
}

void Collection::add(const batch::Item& item, const ImageFile& file, const ImageJob& job) {
  const Histogram& histogram = job.brightener.histogram();
  Pixels pixels = file.decode(job).pixels;
  if (const unsigned turn = orientation_in(bytes_of(file.metadata().exif)); turn != upright)
    pixels = turned_upright(pixels, turn);
  View before = view_of(pixels, histogram, picked_);
  Report unused;
  job.brightener.apply(job.backend, pixels.row(0), pixels.row(0), pixels.shape, pixels.depth,
                       unused);
  View after = view_of(pixels, histogram.after(job.brightener.table(histogram.depth())), picked_);
  const std::scoped_lock lock(mutex_);
  pairs_[item.number] = {std::string(item.name()), describe(job.brightener.adjustment()),
                         std::move(before), std::move(after)};
}

void Collection::write(const Correction& correction, Backend& backend, ThreadPool& pool, Log& log) {
  if (pairs_.empty()) fail("@preview {}: there is no image to show", path_);
  std::vector<Pair> pairs;
  pairs.reserve(pairs_.size());
  for (auto& [number, pair] : pairs_) pairs.push_back(std::move(pair));
  const std::string count = pairs.size() == images_
                                ? counted(images_, "image")
                                : fmt::format("{} of {} images", pairs.size(), images_);
  Brightener unchanged(Adjustment{}, false);
  Log silent(nullptr);
  Report unused;
  OutputFile file(path_, {permissions_});
  file.write(format_->encode(
      {draw_sheet(title_of(correction), count + ". Brightness is from 0 to 255.", pairs), mark()},
      {path_, {}, unchanged, backend, pool, silent, unused}));
  file.commit();
  log.write(LogLevel::info, "preview  {}, in {}", count, path_);
}

}  // namespace cudakit::sheet
