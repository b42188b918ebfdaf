#include "array/statistics/radix_selection.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "array/statistics/quantiles.hpp"
#include "gpu/tuning.hpp"

namespace cudakit {

RadixSelection::Limits RadixSelection::Limits::choose(bool on_gpu, std::uint64_t length,
                                                      std::size_t series) {
  constexpr std::size_t counters = 1 << 19;
  constexpr std::uint64_t collected = 1 << 20;
  // Wide digits save a pass over a long file, but their counters take long to clear and to merge.
  constexpr std::uint64_t long_enough = 1 << 22;
  // What has no known length is a long text or a pipe, whose values are kept in memory: so it has
  // room for a wide digit only at first, where a narrow one would hold little but a double's
  // exponent.
  if (!on_gpu && length == 0)
    return {16, std::min<std::size_t>(counters / series, 1 << 16), collected / series};
  const bool wide = !on_gpu && length >= long_enough;
  return {wide ? 16 : tuning::digit_bits, counters / series, on_gpu ? 0 : collected / series};
}

RadixSelection::RadixSelection(DType dtype, std::span<const double> percents, Limits limits,
                               std::uint64_t length, unsigned lanes)
    : dtype_(dtype),
      percents_(percents),
      limits_(limits),
      shift_(8 * static_cast<unsigned>(size_of(dtype))),
      of_lane_(lanes) {
  // Counting is so much quicker than selecting that only a short array is collected whole.
  constexpr std::uint64_t shortest_counted = 4096;
  start_pass(length != 0 && length < shortest_counted ? length : UINT64_MAX);
}

void RadixSelection::start_pass(std::uint64_t members) {
  prefixes_.clear();
  for (const Group& group : groups_) prefixes_.push_back(group.prefix);
  constexpr std::size_t least_counters = 16;
  const auto fitting = static_cast<unsigned>(
      std::bit_width(std::max(limits_.counters / groups_.size(), least_counters)) - 1);
  bits_ = std::min({limits_.digit_bits, fitting, shift_});
  shift_ -= bits_;
  collects_ = members <= limits_.collected && (shift_ > 0 || members < groups_.size() << bits_);
  for (std::vector<std::uint64_t>& lane : of_lane_) lane = std::vector<std::uint64_t>();
}

DigitJob RadixSelection::job_for(const ReduceJob& values, std::size_t lane) {
  DigitJob job{dtype_, values.n, values.operand, prefixes_, shift_, bits_};
  if (collects_) {
    job.keys = &of_lane_[lane];
  } else {
    of_lane_[lane].resize(job.counters());
    job.counts = of_lane_[lane].data();
  }
  return job;
}

/// A NaN's key lies beyond an infinity's, so the two ends show whether there is one.
void RadixSelection::seek_ranks(std::uint64_t n, bool may_have_nan) {
  is_first_ = false;
  n_ = groups_[0].members = n;
  std::vector<double> percents(percents_.begin(), percents_.end());
  if (may_have_nan) percents.insert(percents.end(), {0, 100});
  if (n > 0) groups_[0].ranks = ranks_for(percents, n);
}

bool RadixSelection::end_pass() {
  if (!(collects_ ? pick_from_keys() : narrow_by_counts())) return false;
  is_done_ = collects_ || shift_ == 0 || groups_.empty();
  if (is_done_) {
    of_lane_.clear();
    return true;
  }
  std::uint64_t members = 0;
  for (const Group& group : groups_) members += group.members;
  start_pass(members);
  return true;
}

bool RadixSelection::narrow_by_counts() {
  std::vector<std::uint64_t> counts(groups_.size() << bits_);
  for (const std::vector<std::uint64_t>& lane : of_lane_)
    std::transform(lane.begin(), lane.end(), counts.begin(), counts.begin(), std::plus());
  if (is_first_) {
    bool may_have_nan = false;
    for (std::uint64_t digit = 0; digit < counts.size() && is_float(dtype_); ++digit) {
      may_have_nan |=
          counts[digit] > 0 && (std::isnan(value_of_key(digit << shift_, dtype_)) ||
                                std::isnan(value_of_key(((digit + 1) << shift_) - 1, dtype_)));
    }
    seek_ranks(std::reduce(counts.begin(), counts.end()), may_have_nan);
  }

  std::vector<Group> narrower;
  auto count = counts.begin();
  for (const Group& group : groups_) {
    auto rank = group.ranks.begin();
    std::uint64_t below = 0;
    for (std::uint64_t digit = 0; digit >> bits_ == 0; ++digit, below += *count++) {
      if (rank == group.ranks.end() || *rank >= below + *count) continue;
      Group& next = narrower.emplace_back(
          Group{group.prefix | digit << shift_, group.first_rank + below, *count, {}});
      for (; rank != group.ranks.end() && *rank < below + *count; ++rank) {
        next.ranks.push_back(*rank - below);
        if (shift_ == 0) found_[group.first_rank + *rank] = next.prefix;
      }
    }
    if (below != group.members) return false;
  }
  groups_ = std::move(narrower);
  return true;
}

bool RadixSelection::pick_from_keys() {
  std::vector<std::uint64_t> keys = std::move(of_lane_[0]);
  for (const std::vector<std::uint64_t>& lane : std::span(of_lane_).subspan(1))
    keys.insert(keys.end(), lane.begin(), lane.end());
  if (is_first_) seek_ranks(keys.size(), is_float(dtype_));
  std::vector<std::uint64_t> places;
  std::uint64_t before = 0;
  for (const Group& group : groups_) {
    for (const std::uint64_t rank : group.ranks) places.push_back(before + rank);
    before += group.members;
  }
  if (before != keys.size()) return false;
  place_ranks(keys, places);
  auto place = places.begin();
  for (const Group& group : groups_) {
    for (const std::uint64_t rank : group.ranks) found_[group.first_rank + rank] = keys[*place++];
  }
  return true;
}

double RadixSelection::quantile(double percent) const {
  const auto value_at = [&](std::uint64_t rank) { return value_of_key(found_.at(rank), dtype_); };
  if (n_ == 0 || std::isnan(value_at(found_.begin()->first)) ||
      std::isnan(value_at(found_.rbegin()->first)))
    return std::nan("");
  const Between between(percent, n_);
  return between.interpolate(value_at(between.below), value_at(between.above));
}

}  // namespace cudakit
