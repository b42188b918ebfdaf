#include "sweep/subjects/kernel/kernel_sanitizer.hpp"

#include <atomic>

#include "base/text/text.hpp"
#include "base/threads/thread_pool.hpp"
#include "sweep/check/hidden_races.hpp"
#include "sweep/rows.hpp"
#include "sweep/subjects/kernel/kernel_host.hpp"

namespace cudakit::sweep {
namespace {

// The buffers have no guard zones here, so that memcheck sees the first byte too many.
RunOutcome launch_once(const PlannedLaunch& planned, const Invocation& invocation,
                       const TimeLimits& limits) {
  KernelHost host(invocation, limits);
  std::string failure;
  try {
    host.set_up(planned, false);
    const Launch launch = host.launch_of(planned);
    host.run().resources(launch);
    host.memory().run(launch);
  } catch (const Refused&) {  // NOLINT(bugprone-empty-catch): the row's own check meets it too.
  } catch (const Lost& loss) {
    if (loss.is_late) return {loss.why};
    failure = loss.why;
  }
  host.run().dismiss();
  host.run().finish();
  return {failure};
}

}  // namespace

bool KernelSanitizer::check_each(const std::vector<Row*>& rows) const {
  constexpr unsigned at_once = 3;  // Each has the whole problem in the GPU's memory.
  if (!rows.empty()) request_.show_status("sanitizing " + counted(rows.size(), "row"));
  std::vector<PlannedLaunch> launches;
  for (const Row* row : rows) {
    const KernelPlan& plan = plan_.of(*row);
    launches.emplace_back(plan, *row, plan.round_size(*row).value_or(row->size));
  }
  std::atomic<bool> are_all_checked = true;
  ThreadPool(at_once).for_each(rows.size(), [&](std::size_t k) {
    if (!sanitizer_.check(*rows[k], host_, launches[k].code->symbol,
                          std::bind_front(launch_once, std::cref(launches[k]))))
      are_all_checked = false;
  });
  return are_all_checked;
}

void KernelSanitizer::check(std::span<Row> rows) const {
  std::vector<Row*> sound;
  for (Row& row : rows) {
    if (row.status == RowStatus::ok) sound.push_back(&row);
  }
  static_cast<void>(check_each(sound));
}

void KernelSanitizer::look_for_hidden_races(std::span<Row> rows) const {
  std::vector<Row*> suspects;
  std::vector<Row*> without_barrier;
  for (Row& row : rows) {
    const bool has_barrier = plan_.of(row).kernel().traits.has_barrier;
    const bool has_a_wrong_block = std::ranges::any_of(rows, [&](const Row& other) {
      return other.status == RowStatus::wrong && series_of(other) == series_of(row);
    });
    if (!has_barrier) without_barrier.push_back(&row);
    if (row.status == RowStatus::ok && has_warps_that_share(row) &&
        (!has_barrier || has_a_wrong_block))
      suspects.push_back(&row);
  }
  if (!check_each(suspects)) distrust_several_warps(without_barrier);
}

}  // namespace cudakit::sweep
