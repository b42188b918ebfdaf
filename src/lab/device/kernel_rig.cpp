// A rig for a user's kernel. It is held to the guard zones, and then to a reference or, with none,
// to what the other rows give.

#include <algorithm>
#include <list>

#include "base/errors.hpp"
#include "gpu/loaded_kernel.hpp"
#include "gpu/occupancy.hpp"
#include "lab/device/kernel_buffers.hpp"
#include "lab/kernel/agreement.hpp"
#include "lab/rig.hpp"
#include "lab/rows.hpp"

namespace cudakit::lab {
namespace {

/// One of the results that rows have given.
struct Result {
  std::size_t number;
  Traces traces;
  std::size_t rows = 1;
};

/// Rows that run on the same buffers.
struct Trial {
  Trial(const Bench& bench, const Call& call, const Size& of, const KernelOptions& options)
      : size(of), buffers(bench, call, of, options.tolerance) {}

  Size size;
  KernelBuffers buffers;
  std::vector<Result> results;
  std::vector<Vote> votes;
  const Row* reference = nullptr;
  std::optional<Traces> of_reference;
};

bool changes_nothing(const Traces& traces) {
  return std::ranges::none_of(traces, [](const Trace& trace) { return trace.changed.any(); });
}

class KernelRig final : public Rig {
 public:
  KernelRig(const gpu::Properties& device, const FilePlan& plan, std::span<Row> rows,
            bool verifying, LaunchWatch watch)
      : device_(device),
        plan_(plan),
        rows_(rows),
        verifying_(verifying),
        watch_(std::move(watch)),
        bench_(device_) {}

  void check(std::size_t k) override {
    Row& row = rows_[k];
    if (!load(row)) return;
    run_trial(k, trial_for(row, row.size, asked_));
    const auto size = verifying_ ? plan_.of(row).awkward_size(row) : std::nullopt;
    const Row* reference = plan_.reference_for(row);
    if (size && row.status == RowStatus::ok && !row.lost_at_awkward_size &&
        (reference == nullptr || plan_.of(*reference).awkward_size(*reference) == size))
      run_trial(k, trial_for(row, *size, awkward_));
  }

  void finish_checks() override {
    conclude(asked_);
    conclude(awkward_);
  }

  double sample(std::size_t k) override {
    const Row& row = rows_[k];
    const Call call = plan_.of(row).call_of(row, row.size);
    // Macros can change the types, so each list of types has buffers of its own.
    auto buffers = std::ranges::find_if(timed_, [&](const auto& each) { return each.suit(call); });
    if (buffers == timed_.end()) buffers = timed_.emplace(buffers, bench_, call, row.size, 0);
    buffers->seed();  // A kernel that works in place would otherwise see other data each time.
    Parameters parameters = buffers->parameters(call);
    const std::function<void()> enqueue = prepare(row, row.size, parameters);
    watch_(Launching{k});
    const double ms = bench_.sample(enqueue);
    watch_(std::nullopt);
    return ms;
  }

 private:
  const gpu::LoadedKernel& kernel_of(const Row& row) {
    const Compiled& code = plan_.of(row).code_of(row);
    const auto [entry, is_new] = kernels_.try_emplace(&code, code.cubin.data(), code.symbol);
    if (!is_new) return entry->second;
    for (const Argument& variable : plan_.of(row).call_of(row, row.size).variables) {
      const Buffer values = variable.make_values(0);
      bench_.stream().copy(entry->second.variable(variable.name), values.data(), values.size());
      bench_.stream().wait();
    }
    return entry->second;
  }

  /// False, with the row rejected, if it cannot launch.
  bool load(Row& row) {
    const gpu::LoadedKernel& kernel = kernel_of(row);
    const std::uint64_t dynamic_shared = plan_.of(row).dynamic_shared_bytes(row, row.size);
    row.launch.registers = kernel.registers();
    row.launch.shared_bytes = kernel.static_shared_bytes() + dynamic_shared;
    const std::string limit = gpu::name_exceeded_limit(device_, kernel.most_threads(), row.launch);
    if (!limit.empty()) {
      row.reject(RowStatus::invalid, limit);
      return false;
    }
    if (row.launch.shared_bytes > device_.shared_bytes_per_block) {
      kernel.allow_dynamic_shared(device_.most_shared_bytes_per_block -
                                  kernel.static_shared_bytes());
    }
    const auto threads = static_cast<int>(row.block_threads());
    gpu::describe_occupancy(device_, kernel.resident_blocks(threads, dynamic_shared), row.launch);
    gpu::limit_occupancy_to_grid(device_, row.launch);
    return true;
  }

  Trial& trial_for(const Row& row, const Size& size, std::optional<Trial>& trial) {
    const Call call = plan_.of(row).call_of(row, size);
    if (trial && trial->buffers.suit(call)) return *trial;
    conclude(trial);
    return trial.emplace(bench_, call, size, plan_.options());
  }

  /// Expressions are worked out here, and not while the GPU waits at the gate.
  std::function<void()> prepare(const Row& row, const Size& size, Parameters& parameters) {
    return
        [this, &row, &parameters, &kernel = kernel_of(row), grid = plan_.of(row).grid_of(row, size),
         shared = plan_.of(row).dynamic_shared_bytes(row, size)] {
          kernel.launch(bench_.stream(), grid, row.launch.block, shared, parameters.get());
        };
  }

  [[nodiscard]] bool was_asked_for(const Trial& trial) const { return trial.size == rows_[0].size; }

  /// Launches row k, or its reference.
  void launch(std::size_t k, const Trial& trial, const Row& row) {
    const bool is_reference = &row != &rows_[k];
    const Size& size = is_reference && was_asked_for(trial) ? row.size : trial.size;
    const Call own = plan_.of(rows_[k]).call_of(rows_[k], trial.size);
    const Call call = plan_.of(row).call_of(row, size);
    Parameters parameters = trial.buffers.parameters(call, match_buffers(call, own));
    const std::function<void()> enqueue = prepare(row, size, parameters);
    bench_.stream().wait();
    watch_(Launching{k, was_asked_for(trial) ? "" : format_size(trial.size), is_reference});
    enqueue();
    if (const cudaError_t status = cudaStreamSynchronize(bench_.stream().get());
        status != cudaSuccess) {
      throw Error(ErrorKind::gpu, fmt::format("it faulted: {}", cudaGetErrorString(status)));
    }
    watch_(std::nullopt);
  }

  /// What is wrong only if the user says so.
  void doubt(Row& row, std::string why) const {
    if (row.status != RowStatus::ok) return;
    plan_.options().strict ? row.reject(RowStatus::wrong, std::move(why))
                           : row.warnings.push_back(std::move(why));
  }

  void blame(Row& row, const Trial& trial, const std::string& why) const {
    if (!was_asked_for(trial))
      return doubt(row, fmt::format("at size {}, {}", format_size(trial.size), why));
    if (row.status == RowStatus::ok) row.reject(RowStatus::wrong, why);
  }

  /// Nothing, with why not in `stray`, if it wrote to a guard zone.
  std::optional<Traces> run_guarded(std::size_t k, const Trial& trial, const Row& row,
                                    bool odd_guards, std::string& stray) {
    odd_guards ? trial.buffers.seed_with_odd_guards() : trial.buffers.seed();
    bench_.spoil_shared(odd_guards ? large_word : 0);
    launch(k, trial, row);
    stray = trial.buffers.find_stray_write(odd_guards);
    if (!stray.empty()) return std::nullopt;
    const KernelPlan& plan = plan_.of(row);
    const bool is_by_row = plan.kernel().mapping == Mapping::row_a_block && !plan.is_given_a_grid();
    return trial.buffers.trace(is_by_row ? 0 : count_of(plan.grid_of(row, trial.size)));
  }

  /// A result that changes with the guard zones or what was in shared memory was read from them.
  std::string find_unsteadiness(std::size_t k, Trial& trial, const Traces& traces) {
    constexpr int runs_to_see_the_noise = 3;
    const Row& row = rows_[k];
    std::string stray;
    for (int run = 0; run < runs_to_see_the_noise && plan_.of(row).kernel().habits.has_atomics;
         ++run) {
      if (const auto again = run_guarded(k, trial, row, false, stray))
        trial.buffers.allow_for_noise(traces, *again);
    }
    const std::optional<Traces> again = run_guarded(k, trial, row, true, stray);
    if (!again) return stray;
    const std::string place = trial.buffers.compare_runs(traces, *again);
    return place.empty() ? ""
                         : place +
                               " changes between runs: it reads past an end or unset shared "
                               "memory, or has a race";
  }

  /// False if the reference itself fails, as it may at an awkward size.
  bool run_reference(std::size_t k, Trial& trial, const Row& reference) {
    if (std::exchange(trial.reference, &reference) == &reference)
      return trial.of_reference.has_value();
    Row launched = reference;
    std::string fault;
    trial.of_reference =
        load(launched) ? run_guarded(k, trial, launched, false, fault) : std::nullopt;
    if (trial.of_reference && changes_nothing(*trial.of_reference)) fault = "it changes no buffer";
    fault += launched.reason;
    if (!fault.empty()) trial.of_reference.reset();
    if (!fault.empty() && was_asked_for(trial)) {
      watch_(Launching{k, "", true});
      fail("{}", fault);
    }
    return fault.empty();
  }

  void run_trial(std::size_t k, Trial& trial) {
    Row& row = rows_[k];
    std::string fault;
    std::optional<Traces> traces = run_guarded(k, trial, row, false, fault);
    if (traces && verifying_) fault = find_unsteadiness(k, trial, *traces);
    if (!traces || !fault.empty()) return blame(row, trial, fault);
    if (verifying_) fault = trial.buffers.compare_with_expected();

    const Row* reference = plan_.reference_for(row);
    if (fault.empty() && reference != nullptr && run_reference(k, trial, *reference) &&
        trial.of_reference) {
      const std::string place = trial.buffers.compare(*trial.of_reference, *traces, may_pick(row));
      if (!place.empty())
        fault = fmt::format("{} differs from what {} gives", place, reference->launch.kernel);
    }
    const bool is_settled = reference != nullptr || is_expected_of(row);
    if (is_settled) row.checked_by = CheckedBy::reference;
    if (!fault.empty()) return blame(row, trial, fault);
    if (was_asked_for(trial)) study(k, trial, *traces, is_settled);
    if (verifying_ && !is_settled && !changes_nothing(*traces))
      vote(row, std::move(*traces), trial);
  }

  [[nodiscard]] bool is_expected_of(const Row& row) const {
    return std::ranges::any_of(
        plan_.of(row).call_of(row, row.size).arguments,
        [](const Argument& argument) { return argument.expected.has_value(); });
  }

  void study(std::size_t k, const Trial& trial, const Traces& traces, bool is_settled) {
    Row& row = rows_[k];
    const auto again = [&] { launch(k, trial, row); };
    const auto [traffic, is_new] = traffic_.try_emplace(series_of(row));
    if (is_new) traffic->second = trial.buffers.estimate_traffic(traces, again);
    row.bytes = traffic->second;
    if (!verifying_ || is_settled) return;
    const std::string gap = changes_nothing(traces)
                                ? phrase("it leaves every buffer as it was; see @input and @arg")
                                : trial.buffers.find_unwritten(traces, again);
    if (!gap.empty()) doubt(row, gap);
  }

  [[nodiscard]] bool may_pick(const Row& row) const {
    return plan_.of(row).kernel().habits.may_pick;
  }

  void vote(Row& row, Traces traces, Trial& trial) const {
    constexpr std::size_t most_results = 8;  // Each holds a copy of the outputs.
    std::string differs;
    for (Result& result : trial.results) {
      const std::string place = trial.buffers.compare(result.traces, traces, may_pick(row));
      if (differs.empty()) differs = place;
      if (!place.empty()) continue;
      ++result.rows;
      return trial.votes.push_back({&row, result.number, differs});
    }
    if (trial.results.size() == most_results)
      trial.results.erase(std::ranges::min_element(trial.results, {}, &Result::rows));
    trial.results.push_back({trial.votes.size(), std::move(traces)});
    trial.votes.push_back({&row, trial.votes.size(), differs});
  }

  void conclude(std::optional<Trial>& trial) const {
    if (!trial) return;
    const std::vector<Judgement> judgements = judge_by_agreement(trial->votes);
    for (std::size_t k = 0; k < judgements.size(); ++k) {
      Row& row = *trial->votes[k].row;
      if (!judgements[k].fault.empty()) blame(row, *trial, judgements[k].fault);
      if (!was_asked_for(*trial)) continue;
      row.checked_by = judgements[k].checked_by;
      if (!judgements[k].doubt.empty()) row.warnings.push_back(judgements[k].doubt);
    }
    trial.reset();
  }

  const gpu::Properties device_;
  const FilePlan& plan_;
  std::span<Row> rows_;
  bool verifying_;
  LaunchWatch watch_;
  Bench bench_;
  std::map<const Compiled*, gpu::LoadedKernel> kernels_;
  std::optional<Trial> asked_;
  std::optional<Trial> awkward_;
  std::map<std::string, std::uint64_t> traffic_;  ///< Of each series.
  std::list<KernelBuffers> timed_;
};

}  // namespace

std::unique_ptr<Rig> open_kernel_rig(const gpu::Properties& device, const FilePlan& plan,
                                     std::span<Row> rows, bool verifying,
                                     const LaunchWatch& watch) {
  gpu::select_device(device.index);
  return std::make_unique<KernelRig>(gpu::properties_of(device.index), plan, rows, verifying,
                                     watch);
}

}  // namespace cudakit::lab
