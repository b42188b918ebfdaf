#include "image/batch/flicker.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <filesystem>

#include "base/errors.hpp"
#include "base/files/folders.hpp"
#include "base/text/text.hpp"
#include "image/metadata/exif.hpp"
#include "image/preview/mark.hpp"

namespace cudakit::batch {
namespace {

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

/// A camera's counter wraps, so frames go by when they were taken, if all say so. They come in the
/// order of their names, which settles ties, and keeps one that cannot be read after its neighbour.
void order_by_time(std::vector<Item*>& frames, std::uint64_t max_pixels, ThreadPool& pool) {
  std::vector<std::optional<double>> times(frames.size());
  std::atomic<bool> one_lacks_it = false;
  pool.for_each(frames.size(), [&](std::size_t k) {
    try {
      if (one_lacks_it) return;
      times[k] = capture_time_in(bytes_of(exif_of(frames[k]->file.input, max_pixels)));
      if (!times[k]) one_lacks_it = true;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it fails by name when its turn comes.
    }
  });
  if (one_lacks_it) return;
  std::multimap<double, Item*> timed;  // Equal times stay in their order.
  double time = 0;
  for (std::size_t k = 0; k < frames.size(); ++k)
    timed.emplace(time = times[k].value_or(time), frames[k]);
  frames.clear();
  for (const auto& [taken, frame] : timed) frames.push_back(frame);
}

void check(const ImageFiles& request) {
  if (request.in_place && request.shard.count > 1) {
    fail_usage(
        "@deflicker with @in_place cannot be split by @shard: each shard would measure frames that "
        "another has changed; use @out_dir");
  }
}

}  // namespace

Flicker::Flicker(std::vector<Item>& all, const ImageFiles& request, unsigned window,
                 ThreadPool& pool, Log& log)
    : blank_(window),
      is_final_(request.in_place || !request.journal.empty() || request.skip_existing),
      places_(all.size()) {
  check(request);
  pool.for_each(all.size(), [&](std::size_t k) {
    if (all[k].pending && !all[k].in_memory && sheet::is_sheet(all[k].file.input))
      all[k].settle(FileStatus::skipped, sheet::why_skipped);
  });
  // One folder may have been named in two ways.
  std::map<std::string, std::string> real_folders;
  const auto real_folder_of = [&](const std::string& path) {
    const auto [known, is_new] = real_folders.try_emplace(folder_of(path));
    std::error_code ignored;  // Its frames fail when they are read.
    if (is_new) known->second = std::filesystem::canonical(known->first + ".", ignored);
    return known->second;
  };
  std::map<std::string, std::map<std::pair<std::string, std::string>, Item*>> folders;
  std::vector<Item*> in_memory;
  for (Item& item : all) {
    if (!item.pending) continue;
    if (item.is_stream)
      fail_usage(
          "{}: @deflicker takes frames from files, or from stdin (-) with @output - and no @stats "
          "or @preview",
          item.name());
    if (item.in_memory) {
      in_memory.push_back(&item);
      continue;
    }
    const std::string name = name_in(item.file.input);
    folders[real_folder_of(item.file.input)][{natural_key(name), name}] = &item;
  }
  for (const auto& [folder, by_name] : folders) {
    std::vector<Item*> frames;
    for (const auto& [key, item] : by_name) frames.push_back(item);
    order_by_time(frames, request.encoding.max_pixels, pool);
    if (frames.size() < 3) {
      log.write(LogLevel::warning, "{} has {}, too few for @deflicker to change", folder,
                counted(frames.size(), "frame"));
    }
    add_film(frames);
  }
  add_film(in_memory);
}

void Flicker::add_film(const std::vector<Item*>& frames) {
  films_.insert(films_.end(), frames.size(), {frames_.size(), frames_.size() + frames.size() - 1});
  for (const Item* item : frames) {
    places_[item->number] = frames_.size();
    frames_.push_back(*item);
  }
}

Flicker::Span Flicker::around(std::size_t place, std::size_t reach) const {
  const Span film = films_[place];
  return {place - std::min(reach, place - film.first), std::min(place + reach, film.last)};
}

Plan Flicker::plan_survey(const std::vector<Item>& wanted) const {
  std::vector<int> spans_opened(frames_.size() + 1);
  for (const Item& item : wanted) {
    if (!item.pending) continue;
    const Span needed = around(places_[item.number], blank_.reach());
    ++spans_opened[needed.first];
    --spans_opened[needed.last + 1];
  }
  Plan plan;
  int open = 0;
  for (std::size_t place = 0; place < frames_.size(); ++place) {
    open += spans_opened[place];
    if (open > 0) plan.items.push_back(frames_[place]);
  }
  return plan;
}

void Flicker::set_aims(const std::vector<Item>& surveyed, std::vector<Item>& wanted) const {
  std::vector<const Item*> seen(frames_.size());
  for (const Item& item : surveyed) seen[places_[item.number]] = &item;
  std::map<std::size_t, Film> films;  // By the place of the first frame.
  std::vector<std::size_t> unreadable;
  for (std::size_t place = 0; place < frames_.size(); ++place) {
    const Item* item = seen[place];
    if (item != nullptr && item->file.status == FileStatus::failed) unreadable.push_back(place);
    films.try_emplace(films_[place].first, blank_)
        .first->second.add(item != nullptr ? item->original_light : std::nullopt);
  }
  for (Item& item : wanted) {
    const std::size_t place = places_[item.number];
    if (!item.pending || seen[place]->file.status == FileStatus::failed) continue;
    const Span film = films_[place];
    const Span window = around(place, std::min({blank_.reach() - Film::cut_margin,
                                                place - film.first, film.last - place}));
    const auto gap = std::ranges::lower_bound(unreadable, window.first);
    if (is_final_ && gap != unreadable.end() && *gap <= window.last) {
      item.lacks_frame = frames_[*gap].file.input;
      continue;
    }
    item.original_light = seen[place]->original_light;
    item.histogram = seen[place]->histogram;
    item.aim = films.at(film.first).aim_of(place - film.first);
  }
}

}  // namespace cudakit::batch
