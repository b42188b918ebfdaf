#include "sweep/subjects/kernel/kernel_sweep.hpp"

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "sweep/check/agreement.hpp"
#include "sweep/launch/agent_file.hpp"
#include "sweep/rows.hpp"
#include "sweep/subjects/kernel/buffer_checks.hpp"
#include "sweep/subjects/kernel/kernel_sanitizer.hpp"

namespace cudakit::sweep {
namespace {

struct Setup {
  const FilePlan& plan;
  const SweepRequest& request;
  const gpu::Properties& device;
  bool verifying;
  AgentFile agent{device.index};
  std::optional<KernelHost> host{};  ///< It is replaced when a kernel takes it down.
};

/// Rows that run on the same buffers, at the size that was asked for or at an awkward one.
class Trial {
 public:
  Trial(Setup& setup, Row& first, PlannedLaunch launch)
      : setup_(setup),
        is_asked_for_(launch.size == first.size),
        rows_{{&first, std::move(launch)}} {}

  /// False if the row needs other buffers.
  bool take(Row& row, const PlannedLaunch& launch) {
    const PlannedLaunch& first = rows_[0].second;
    if (launch.size != first.size || !have_the_same_buffers(launch.call, first.call)) return false;
    rows_.emplace_back(&row, launch);
    return true;
  }

  void run() {
    try {
      for (const auto& [row, planned] : rows_) {
        setup_.request.show_status(fmt::format("{}: checking block {}", format_size(planned.size),
                                               format_extent(row->launch.block)));
        check(*row, planned);
      }
      count_votes();
      while (is_asked_for_ && !time()) {
      }
    } catch (const Refused& refusal) {
      for (const auto& [row, planned] : rows_) {
        if (is_asked_for_ && row->status == RowStatus::ok)
          row->reject(RowStatus::invalid, refusal.why);
      }
    }
  }

 private:
  /// One of the results that rows have given.
  struct Result {
    std::size_t number;
    std::unique_ptr<KeptResult> kept;
    Footprint footprint{};
    std::size_t rows = 0;
  };

  KernelHost& host() {
    if (!setup_.host) {
      setup_.host.emplace(setup_.agent.host(), TimeLimits(setup_.request.kernel));
      is_set_up_ = false;
    }
    try {
      if (!std::exchange(is_set_up_, true)) setup_.host->set_up(rows_[0].second, true);
    } catch (const Lost& loss) {
      throw Error(ErrorKind::gpu, loss.why);
    }
    return *setup_.host;
  }

  [[nodiscard]] CheckRules rules_for(const Row& row) const {
    return {setup_.plan.of(row).kernel().traits, setup_.request.kernel.tolerance};
  }

  /// 0 where a block stands for a row of the data, and so leaves no partial result.
  [[nodiscard]] std::uint64_t blocks_of(const Row& row, const Launch& launch) const {
    const KernelPlan& plan = setup_.plan.of(row);
    const bool is_by_row = plan.kernel().mapping == Mapping::row_a_block && !plan.is_given_a_grid();
    return is_by_row ? 0 : count_of(launch.shape.grid);
  }

  std::unique_ptr<KeptResult> keep(const Row& row, const Launch& launch) {
    return std::make_unique<KeptResult>(host().memory(), blocks_of(row, launch), rules_for(row));
  }

  /// What is wrong only if the user says so.
  void warn(Row& row, std::string why) const {
    if (row.status != RowStatus::ok) return;
    setup_.request.kernel.strict ? row.reject(RowStatus::wrong, std::move(why))
                                 : row.warnings.push_back(std::move(why));
  }

  void blame(Row& row, const std::string& why, RowStatus verdict = RowStatus::wrong) const {
    if (!is_asked_for_)
      return warn(row, fmt::format("at size {}, {}", format_size(rows_[0].second.size), why));
    if (row.status == RowStatus::ok) row.reject(verdict, why);
  }

  void blame(Row& row, const Lost& loss) const {
    blame(row, loss.is_late ? loss.why : "it faulted: " + loss.why,
          loss.is_late ? RowStatus::invalid : RowStatus::wrong);
  }

  /// Leaves nothing kept if the reference fails at an awkward size, as it may.
  void run_reference(const Row& reference) {
    if (std::exchange(reference_, &reference) == &reference) return;
    of_reference_.reset();
    KernelHost& on = host();
    std::string fault;
    try {
      const Size size = is_asked_for_ ? reference.size : rows_[0].second.size;
      const Launch launch = on.launch_of({setup_.plan.of(reference), reference, size});
      LaunchReport report = reference.launch;
      fault = on.run().describe(launch, setup_.device, report);
      if (fault.empty()) fault = run_guarded(on, launch, large_negative_word);
      if (fault.empty()) of_reference_ = keep(reference, launch);
      if (of_reference_ && of_reference_->outputs().empty()) fault = "it changes no buffer";
    } catch (const Refused& refusal) {
      fault = refusal.why;
    } catch (const Lost& loss) {
      fault = loss.why;
      setup_.host.reset();
    }
    if (fault.empty()) return;
    of_reference_.reset();
    if (is_asked_for_) fail("@reference {}: {}", reference.launch.kernel, fault);
  }

  void check(Row& row, const PlannedLaunch& planned) {
    const Row* reference = setup_.plan.reference_for(row);
    if (reference != nullptr) run_reference(*reference);
    KernelHost& on = host();
    try {
      const Launch launch = on.launch_of(planned);
      LaunchReport at_another_size = row.launch;
      const std::string limit =
          on.run().describe(launch, setup_.device, is_asked_for_ ? row.launch : at_another_size);
      if (!limit.empty()) return blame(row, limit, RowStatus::invalid);
      const std::string fault = setup_.verifying ? run_twice(on, launch, rules_for(row), row)
                                                 : run_guarded(on, launch, 0);
      if (!fault.empty()) return blame(row, fault);
      judge(row, launch, reference);
    } catch (const Refused& refusal) {
      blame(row, "CUDA would not launch it: " + refusal.why, RowStatus::invalid);
    } catch (const Lost& loss) {
      blame(row, loss);
      setup_.host.reset();
    }
  }

  /// Of the launch that has just been made.
  void judge(Row& row, const Launch& launch, const Row* reference) {
    const bool is_settled =
        reference != nullptr || std::ranges::any_of(host().buffers(), [](const Argument& buffer) {
          return buffer.expected.has_value();
        });
    if (is_settled) row.checked_by = CheckedBy::reference;
    std::string fault = compare_with_expected(host(), setup_.request.kernel.tolerance);
    if (fault.empty() && reference != nullptr && of_reference_) {
      const Difference found = of_reference_->difference(host().memory(), blocks_of(row, launch));
      fault = found.from(fmt::format("what {} gives", reference->launch.kernel));
      if (is_asked_for_ && !found) row.rounding = found.rounding;
    }
    if (!fault.empty()) return blame(row, fault);

    Vote vote{&row, 0};
    const Result& result = result_of(row, launch, is_settled, vote);
    if (is_asked_for_) row.bytes = result.footprint.bytes;
    if (!setup_.verifying || is_settled) return;
    if (is_asked_for_) row.has_gap = !result.footprint.gap.empty();
    if (!result.footprint.gap.empty()) warn(row, result.footprint.gap);
    vote.result = result.number;
    if (!result.kept->outputs().empty()) votes_.push_back(vote);
  }

  /// The one that the last launch agrees with, or else a new one.
  const Result& result_of(Row& row, const Launch& launch, bool is_settled, Vote& vote) {
    constexpr std::size_t most_results = 8;  // Each has a copy of the outputs.
    for (Result& result : results_) {
      const Difference found = result.kept->difference(host().memory(), blocks_of(row, launch));
      if (vote.differs.empty()) vote.differs = found.place;
      if (found) continue;
      if (is_asked_for_ && !is_settled) row.rounding = found.rounding;
      ++result.rows;
      return result;
    }
    Result result{results_made_++, keep(row, launch)};
    if (is_asked_for_) result.footprint = find_footprint(host(), launch, *result.kept);
    if (results_.size() == most_results)
      results_.erase(std::ranges::min_element(results_, {}, &Result::rows));
    return results_.emplace_back(std::move(result));
  }

  void count_votes() const {
    const std::vector<Judgement> judgements = judge_by_agreement(votes_);
    for (std::size_t k = 0; k < judgements.size(); ++k) {
      Row& row = *votes_[k].row;
      if (!judgements[k].fault.empty()) blame(row, judgements[k].fault);
      if (!is_asked_for_) continue;
      row.checked_by = judgements[k].checked_by;
      if (!judgements[k].warning.empty()) row.warnings.push_back(judgements[k].warning);
    }
  }

  /// False if a row took the process down, and the others are still to do.
  bool time() {
    std::vector<std::pair<Row*, Launch>> timed;
    for (const auto& [row, planned] : rows_) {
      if (row->status != RowStatus::ok) continue;
      timed.emplace_back(row, host().launch_of(planned));
      host().run().resources(timed.back().second);  // A new process must allow its shared memory.
    }
    if (timed.empty()) return true;
    setup_.request.show_status(fmt::format("{}: timing {}", format_size(rows_[0].second.size),
                                           counted(timed.size(), "row")));
    try {
      host().run().measure(timed, setup_.request.max_seconds,
                           [&](Row& row, const Lost& loss) { blame(row, loss); });
      return true;
    } catch (const Lost&) {
      setup_.host.reset();
      return false;
    }
  }

  Setup& setup_;
  bool is_asked_for_;
  std::vector<std::pair<Row*, PlannedLaunch>> rows_;
  bool is_set_up_ = false;
  const Row* reference_ = nullptr;
  std::unique_ptr<KeptResult> of_reference_;
  std::vector<Result> results_;
  std::size_t results_made_ = 0;
  std::vector<Vote> votes_;
};

/// `size_of_row` gives nothing for a row that is to be left out.
void run_trials(Setup& setup, std::span<Row> rows,
                const std::function<std::optional<Size>(const Row&)>& size_of_row) {
  std::list<Trial> trials;
  for (Row& row : rows) {
    const std::optional<Size> size = row.status == RowStatus::ok ? size_of_row(row) : std::nullopt;
    if (!size) continue;
    const PlannedLaunch launch(setup.plan.of(row), row, *size);
    if (std::ranges::none_of(trials, [&](Trial& trial) { return trial.take(row, launch); }))
      trials.emplace_back(setup, row, launch);
  }
  for (; !trials.empty(); trials.pop_front()) trials.front().run();
}

}  // namespace

void sweep_kernels(std::vector<Row>& rows, const FilePlan& plan, const SweepRequest& request,
                   const Nvcc& nvcc, const gpu::Properties& device, bool verifying) {
  Setup setup{plan, request, device, verifying};
  const KernelSanitizer sanitizer(plan, request, nvcc, setup.agent.host());
  if (request.kernel.sanitize) sanitizer.check(rows);
  for (const std::span<Row> group : by_contest(rows)) {
    run_trials(setup, group, [](const Row& row) { return row.size; });
    if (verifying && !request.kernel.sanitize) sanitizer.look_for_hidden_races(group);
    run_trials(setup, group, [&](const Row& row) {
      const std::optional<Size> size = plan.of(row).awkward_size(row);
      const Row* reference = plan.reference_for(row);
      const bool suits =
          reference == nullptr || plan.of(*reference).awkward_size(*reference) == size;
      return verifying && suits ? size : std::nullopt;
    });
  }
  for (Row& row : rows) {
    if (row.status != RowStatus::ok) row.time.reset();
    row.cache_warm = row.bytes < 3 * device.l2_bytes;
  }
}

}  // namespace cudakit::sweep
