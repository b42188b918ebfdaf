#include "sweep/compare.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "base/errors.hpp"
#include "sweep/timing/ranking.hpp"

namespace cudakit::sweep {
namespace {

auto key_of(const Row& row) {
  return std::tie(row.size, row.launch.kernel, row.defines, row.launch.block);
}

Change judge(const Row& before, const Row& after, double threshold) {
  Change change{before, after};
  if (before.time && after.time) {
    const double share = after.time->median_ms / before.time->median_ms - 1;
    change.change = share;
    change.noise = std::hypot(before.time->noise, after.time->noise);
    if (std::fabs(share) > std::max(threshold, tie_margin(*before.time, *after.time))) {
      change.verdict = share > 0 ? Verdict::slower : Verdict::faster;
    }
  } else if (before.status != after.status) {
    change.verdict = before.status == RowStatus::ok || after.status == RowStatus::wrong
                         ? Verdict::broken
                         : Verdict::mended;
  }
  return change;
}

std::string gpu_of(const SweepReport& report) {
  return report.device ? report.device->name : "an unknown GPU";
}

}  // namespace

const char* name_of(Verdict verdict) {
  constexpr std::array names{"same", "faster", "slower", "broken", "mended", "added", "removed"};
  return names[static_cast<std::size_t>(verdict)];
}

Comparison compare(const SweepReport& before, const SweepReport& after, double threshold) {
  Comparison comparison;
  const auto warn_if_different = [&](const char* what, const std::string& old_one,
                                     const std::string& new_one) {
    if (old_one != new_one)
      comparison.warnings.push_back(
          fmt::format("the {} differ: {} and {}", what, old_one, new_one));
  };
  warn_if_different("GPUs", gpu_of(before), gpu_of(after));
  warn_if_different("subjects", before.subject, after.subject);
  warn_if_different("types", before.dtype, after.dtype);

  warn_if_different("calls", before.call, after.call);

  // Rows with one key stay in their order.
  std::multimap<decltype(key_of(std::declval<const Row&>())), std::size_t> unmatched;
  for (std::size_t k = 0; k < after.rows.size(); ++k) unmatched.emplace(key_of(after.rows[k]), k);
  std::vector<bool> matched(after.rows.size());
  comparison.changes.reserve(before.rows.size());
  for (const Row& row : before.rows) {
    const auto match = unmatched.lower_bound(key_of(row));
    if (match == unmatched.end() || match->first != key_of(row)) {
      comparison.changes.push_back({row, {}, Verdict::removed});
    } else {
      comparison.changes.push_back(judge(row, after.rows[match->second], threshold));
      matched[match->second] = true;
      unmatched.erase(match);
    }
  }
  if (unmatched.size() == after.rows.size()) {
    fail("the reports have no row in common; sweep the same kernels, sizes and blocks");
  }
  for (std::size_t k = 0; k < after.rows.size(); ++k) {
    const bool is_wrong = after.rows[k].status == RowStatus::wrong;
    if (!matched[k])
      comparison.changes.push_back(
          {{}, after.rows[k], is_wrong ? Verdict::broken : Verdict::added});
  }
  return comparison;
}

}  // namespace cudakit::sweep
