#include "image/batch/flicker.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/errors.hpp"
#include "base/files/folders.hpp"
#include "base/text/text.hpp"

namespace cudakit::batch {
namespace {

/// Brightness is summed in whole numbers of these, so that a mean is the same in every shard.
constexpr double fine_steps = 1 << 24;

/// A name whose plain order is the natural one: each number is led by its length.
std::string natural_key(std::string_view name) {
  constexpr std::string_view digits = "0123456789";
  std::string key;
  while (!name.empty()) {
    const std::size_t start = std::min(name.find_first_of(digits), name.size());
    const std::size_t end = std::min(name.find_first_not_of(digits, start), name.size());
    const std::size_t significant = std::min(name.find_first_not_of('0', start), end);
    key += lower_case(name.substr(0, start));
    if (start < end)
      key += fmt::format("{:03}{}", end - significant, name.substr(significant, end - significant));
    name.remove_prefix(end);
  }
  return key;
}

void check(const ImageFiles& request, unsigned window) {
  if (window < 2)
    fail_usage("@deflicker {}: a mean of frames needs at least 2, such as 15", window);
  if (request.in_place && request.shard.count > 1) {
    fail_usage(
        "@deflicker with @in_place cannot be split by @shard: each shard would measure frames that "
        "another has changed; use @out_dir");
  }
}

}  // namespace

Flicker::Flicker(std::vector<Item> all, const ImageFiles& request, unsigned window, Log& log)
    : places_(all.size()) {
  check(request, window);
  // One folder may have been named in two ways.
  std::map<std::string, std::string> real_folders;
  const auto real_folder_of = [&](const std::string& path) {
    const auto [known, is_new] = real_folders.try_emplace(folder_of(path));
    std::error_code ignored;  // Its frames fail when they are read.
    if (is_new) known->second = std::filesystem::canonical(known->first + ".", ignored);
    return known->second;
  };
  std::map<std::string, std::map<std::pair<std::string, std::string>, Item*>> folders;
  for (Item& item : all) {
    if (!item.pending) continue;
    if (item.is_stream)
      fail_usage("{}: @deflicker reads each frame twice, so it needs files", item.name());
    const std::string name = item.file.input.substr(item.file.input.rfind('/') + 1);
    folders[real_folder_of(item.file.input)][{natural_key(name), name}] = &item;
  }
  for (const auto& [folder, frames] : folders) {
    if (frames.size() < 3) {
      log.write(LogLevel::warning, "{} has {}, too few for @deflicker to change", folder,
                counted(frames.size(), "frame"));
    }
    std::size_t before = 0;
    for (const auto& [key, item] : frames) {
      const std::size_t place = places_[item->number] = frames_.size();
      const std::size_t reach =
          std::min({std::size_t{window / 2}, before, frames.size() - 1 - before});
      windows_.push_back({place - reach, place + reach, 2 * reach == window});
      frames_.push_back(std::move(*item));
      ++before;
    }
  }
}

Plan Flicker::plan_survey(const std::vector<Item>& wanted) const {
  std::vector<int> windows_opened(frames_.size() + 1);
  for (const Item& item : wanted) {
    if (!item.pending) continue;
    const Window& window = windows_[places_[item.number]];
    ++windows_opened[window.first];
    --windows_opened[window.last + 1];
  }
  Plan plan;
  int open = 0;
  for (std::size_t place = 0; place < frames_.size(); ++place) {
    open += windows_opened[place];
    if (open > 0) plan.items.push_back(frames_[place]);
  }
  return plan;
}

void Flicker::set_aims(const std::vector<Item>& surveyed, std::vector<Item>& wanted) const {
  std::vector<std::optional<double>> known(frames_.size());
  std::vector<std::shared_ptr<const Histogram>> histograms(frames_.size());
  for (const Item& item : surveyed) {
    histograms[places_[item.number]] = item.histogram;
    const std::optional<Measurement>& now = item.file.tone.before;
    known[places_[item.number]] = now ? now->brightness : item.original_brightness;
  }
  // Of all before each place. A frame that could not be read counts for nothing.
  std::vector<std::int64_t> sums{0};
  std::vector<std::int64_t> counts{0};
  for (const std::optional<double>& brightness : known) {
    sums.push_back(sums.back() + std::llround(brightness.value_or(0) * fine_steps));
    counts.push_back(counts.back() + (brightness ? 1 : 0));
  }
  for (Item& item : wanted) {
    const std::size_t place = places_[item.number];
    if (!item.pending || !known[place]) continue;
    const Window& window = windows_[place];
    const auto within = [&](const std::vector<std::int64_t>& totals) {
      const std::int64_t whole = totals[window.last + 1] - totals[window.first];
      return static_cast<double>(
          window.has_half_ends ? whole + totals[window.last] - totals[window.first + 1] : whole);
    };
    item.original_brightness = known[place];
    item.histogram = histograms[place];
    item.aim = within(sums) / within(counts) / fine_steps;
  }
}

}  // namespace cudakit::batch
