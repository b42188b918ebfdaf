#include "image/batch/tally.hpp"

#include <cmath>

#include "base/text/text.hpp"
#include "core/tally.hpp"

namespace cudakit::batch {
namespace {

std::string describe_choice(const ToneReport& tone) {
  if (!tone.before || !tone.after) return "";
  const Adjustment& chosen = tone.adjustment;
  return fmt::format(
      ": brightness {:.1f} to {:.1f}, by exposure {}, lift {}, shadows {} and denoise {}",
      tone.before->brightness, tone.after->brightness, chosen.exposure, chosen.lift, chosen.shadows,
      chosen.denoise);
}

/// Pools the files' own figures, in their order, so that no thread's timing shows in the last
/// digit. Among colour images, a grey one counts for all three channels.
void add_channel_statistics(const std::vector<Item>& items, ImageResult& totals) {
  std::array<double, 3> means{};
  std::array<double, 3> squares{};  // Of the distances from the mean.
  std::size_t channels = 0;
  double pixels = 0;
  for (const Item& item : items) {
    const Measurement own = item.file.tone.before.value_or(Measurement());
    if (own.pixels == 0) continue;
    const auto more = static_cast<double>(own.pixels);
    channels = std::max(channels, own.mean.size());
    for (std::size_t c = 0; c < means.size(); ++c) {
      const double distance = own.mean[c % own.mean.size()] - means[c];
      squares[c] += more * (std::pow(own.std[c % own.std.size()], 2) +
                            distance * distance * pixels / (pixels + more));
      means[c] += distance * (more / (pixels + more));
    }
    pixels += more;
  }
  for (std::size_t c = 0; c < channels; ++c) {
    totals.mean.push_back(means[c]);
    totals.std.push_back(std::sqrt(squares[c] / pixels));
  }
}

}  // namespace

void Tally::expect(const Item& item) {
  progress_.total += item.pending ? 1 : 0;
  if (!item.pending) log_outcome(item);
}

void Tally::add(const Report& part) {
  const std::scoped_lock lock(mutex_);
  add_part(report_, part);
}

void Tally::add(Item& item, const Report& part) {
  constexpr std::uint64_t most_logged_alike = 3;
  const std::scoped_lock lock(mutex_);
  add_part(report_, part);
  if (part.verified && report_.verified.value_or(true)) {
    report_.verified = part.verified;
    report_.mismatch = part.mismatch;
  }
  if (item.file.status == FileStatus::ok && part.image && report_.image) {
    for (std::uint64_t ImageResult::* count :
         {&ImageResult::pixels, &ImageResult::samples, &ImageResult::clipped,
          &ImageResult::bytes_in, &ImageResult::bytes_out}) {
      (*report_.image).*count += (*part.image).*count;
    }
    progress_.pixels = report_.image->pixels;
    note_clipping(item, *part.image);
    for (const std::string& warning : part.warnings) {
      std::string words = warning;
      std::erase_if(words, [](char each) { return each >= '0' && each <= '9'; });
      const bool is_logged = ++files_warned_[words] <= most_logged_alike;
      unlogged_warnings_ += is_logged ? 0 : 1;
      item.file.warnings.push_back(fmt::format("{}: {}", item.name(), warning));
      log_.warn(item.file.warnings.back(), is_logged ? LogLevel::warning : LogLevel::detail);
    }
  }
  log_outcome(item);
  ++progress_.done;
  if (options_.progress) options_.progress(progress_);
}

void Tally::note_clipping(const Item& item, const ImageResult& image) {
  if (!tone_is_fixed_ || 10 * image.clipped <= image.samples) return;
  ++much_clipped_;
  const double share = static_cast<double>(image.clipped) / static_cast<double>(image.samples);
  most_clipped_ = std::max(most_clipped_, {share, std::string(item.name())});
}

void Tally::finish(std::vector<Item>& items, Purpose purpose) {
  if (purpose == Purpose::measure && report_.image) add_channel_statistics(items, *report_.image);
  if (much_clipped_ > 0) {
    log_.write(
        LogLevel::warning,
        "this adjustment clips {:.0f}% of the samples of {}{}; @lift brightens without "
        "clipping, and @auto chooses an amount for each image",
        100 * most_clipped_.first, most_clipped_.second,
        much_clipped_ == 1 ? "" : ", and over 10% in " + counted(much_clipped_ - 1, "other image"));
  }
  if (unlogged_warnings_ > 0) {
    log_.write(LogLevel::info, "{} like those above; the report lists them all (@json)",
               counted(unlogged_warnings_, "more warning"));
  }
  report_.files.reserve(items.size());
  for (Item& item : items) {
    if (item.pending) item.settle(FileStatus::skipped, "the batch stopped before it");
    report_.files.push_back(std::move(item.file));
  }
}

void Tally::log_outcome(const Item& item) {
  const FileReport& file = item.file;
  switch (file.status) {
    case FileStatus::ok:
      return log_.write(LogLevel::detail, "done     {}{}{}", item.name(),
                        file.output.empty() ? "" : " -> " + file.output,
                        describe_choice(file.tone));
    case FileStatus::skipped:
      return log_.write(LogLevel::detail, "skipped  {}: {}", file.input, file.message);
    case FileStatus::failed: return log_.write(LogLevel::error, "{}", file.message);
  }
}

}  // namespace cudakit::batch
