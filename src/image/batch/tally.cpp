#include "image/batch/tally.hpp"

#include "base/text/text.hpp"
#include "core/tally.hpp"

namespace cudakit::batch {

void Tally::expect(const Item& item) {
  progress_.total += item.pending ? 1 : 0;
  if (!item.pending) log_outcome(item.file);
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
    for (const std::string& warning : part.warnings) {
      const bool is_logged = ++files_warned_[warning] <= most_logged_alike;
      unlogged_warnings_ += is_logged ? 0 : 1;
      item.file.warnings.push_back(fmt::format("{}: {}", item.name(), warning));
      log_.warn(item.file.warnings.back(), is_logged ? LogLevel::warning : LogLevel::detail);
    }
  }
  log_outcome(item.file);
  ++progress_.done;
  if (options_.progress) options_.progress(progress_);
}

void Tally::finish(std::vector<Item>& items) {
  if (unlogged_warnings_ > 0) {
    log_.write(LogLevel::info, "{} like those above; the report lists them all (@json)",
               counted(unlogged_warnings_, "more warning"));
  }
  for (Item& item : items) {
    if (item.pending) item.settle(FileStatus::skipped, "the batch stopped before it");
    report_.files.push_back(std::move(item.file));
  }
}

void Tally::log_outcome(const FileReport& file) {
  switch (file.status) {
    case FileStatus::ok:
      return log_.write(LogLevel::detail, "done     {} -> {}", file.input, file.output);
    case FileStatus::skipped:
      return log_.write(LogLevel::detail, "skipped  {}: {}", file.input, file.message);
    case FileStatus::failed: return log_.write(LogLevel::error, "{}", file.message);
  }
}

}  // namespace cudakit::batch
