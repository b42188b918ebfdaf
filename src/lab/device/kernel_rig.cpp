// A rig for a user's kernel. There is no reference to hold it to, so it is held to the guard zones,
// and to what it gives with other blocks.

#include <algorithm>
#include <list>

#include "base/text/phrase.hpp"
#include "gpu/loaded_kernel.hpp"
#include "gpu/occupancy.hpp"
#include "lab/device/kernel_buffers.hpp"
#include "lab/rig.hpp"
#include "lab/rows.hpp"

namespace cudakit::lab {
namespace {

/// The rows that gave one result.
struct Camp {
  Traces traces;
  std::vector<std::size_t> rows;
};

/// One size and one combination of macros: rows that should all agree.
struct Trial {
  Trial(const Bench& bench, const Call& call, const Size& of)
      : size(of), buffers(bench, call, of) {}

  Size size;
  KernelBuffers buffers;
  std::vector<Camp> camps;
};

class KernelRig final : public Rig {
 public:
  KernelRig(const gpu::Properties& device, const KernelPlan& plan, std::span<Row> rows,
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
    if (trials_.empty() || row.defines != defines_) begin_trials(row);
    for (Trial& trial : trials_) {
      if (row.status == RowStatus::ok) run_trial(k, trial);
    }
  }

  void finish_checks() override {
    for (const Trial& trial : trials_) {
      reject_dissenters(trial);
    }
    trials_.clear();
  }

  double sample(std::size_t k) override {
    const Row& row = rows_[k];
    // Macros can change the types, so each list of types has buffers of its own.
    const Call call = plan_.call_of(row, row.size);
    KernelBuffers& buffers =
        timed_buffers_.try_emplace(describe_arguments(call), bench_, call, row.size).first->second;
    buffers.seed();  // A kernel that works in place would otherwise see other data each time.
    watch_(k);
    const double ms = bench_.sample([&] { enqueue(row, row.size, buffers); });
    watch_(std::nullopt);
    return ms;
  }

 private:
  const gpu::LoadedKernel& kernel_of(const Row& row) {
    const Compiled& code = plan_.code_of(row);
    return kernels_.try_emplace(&code, code.cubin.data(), code.symbol).first->second;
  }

  /// False, with the row rejected, if it cannot launch.
  bool load(Row& row) {
    const gpu::LoadedKernel& kernel = kernel_of(row);
    const std::uint64_t dynamic_shared = plan_.dynamic_shared_bytes(row);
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

  void begin_trials(const Row& row) {
    finish_checks();
    defines_ = row.defines;
    traffic_.reset();
    trials_.emplace_back(bench_, plan_.call_of(row, row.size), row.size);
    if (const auto size = verifying_ ? plan_.awkward_size(row) : std::nullopt)
      trials_.emplace_back(bench_, plan_.call_of(row, *size), *size);
  }

  void enqueue(const Row& row, const Size& size, KernelBuffers& buffers) {
    const gpu::Extent block{row.launch.block[0], row.launch.block[1]};
    kernel_of(row).launch(bench_.stream(), gpu::to_dim3(plan_.grid_of(row, size)),
                          gpu::to_dim3(block), plan_.dynamic_shared_bytes(row),
                          buffers.parameters());
  }

  void launch(std::size_t k, Trial& trial) {
    bench_.stream().wait();
    watch_(k);
    enqueue(rows_[k], trial.size, trial.buffers);
    if (const cudaError_t status = cudaStreamSynchronize(bench_.stream().get());
        status != cudaSuccess) {
      throw Error(ErrorKind::gpu,
                  fmt::format("{}it faulted: {}", where(trial), cudaGetErrorString(status)));
    }
    watch_(std::nullopt);
  }

  [[nodiscard]] std::string where(const Trial& trial) const {
    return trial.size == rows_[0].size ? "" : fmt::format("at size {}, ", format_size(trial.size));
  }

  /// Nothing, with the row rejected, if it wrote to a guard zone.
  std::optional<Traces> run_guarded(std::size_t k, Trial& trial, bool odd_guards) {
    odd_guards ? trial.buffers.seed_with_odd_guards() : trial.buffers.seed();
    launch(k, trial);
    if (const std::string stray = trial.buffers.find_stray_write(odd_guards); !stray.empty()) {
      rows_[k].reject(RowStatus::wrong, where(trial) + stray);
      return std::nullopt;
    }
    const auto [across, down] = plan_.grid_of(rows_[k], trial.size);
    return trial.buffers.trace(across * down);
  }

  /// A result that changes with the guard zones was read from them.
  void check_reads(std::size_t k, Trial& trial, const Traces& traces) {
    const std::optional<Traces> again = run_guarded(k, trial, true);
    const std::string place = again ? trial.buffers.compare(traces, *again, plan_.tolerance()) : "";
    if (place.empty()) return;
    rows_[k].reject(RowStatus::wrong,
                    fmt::format("{}{} changes between runs: it reads past an end, or has a race",
                                where(trial), place));
  }

  void run_trial(std::size_t k, Trial& trial) {
    Row& row = rows_[k];
    std::optional<Traces> traces = run_guarded(k, trial, false);
    if (traces && verifying_) check_reads(k, trial, *traces);
    if (!traces || row.status != RowStatus::ok) return;
    if (trial.size == row.size) {
      if (!traffic_) traffic_ = trial.buffers.estimate_traffic(*traces, [&] { launch(k, trial); });
      row.bytes = *traffic_;
    }
    if (verifying_) join_a_camp(k, std::move(*traces), trial);
  }

  void join_a_camp(std::size_t k, Traces traces, Trial& trial) {
    constexpr std::size_t most_camps = 8;  // Each holds a copy of the results.
    std::string difference;
    for (Camp& camp : trial.camps) {
      difference = trial.buffers.compare(camp.traces, traces, plan_.tolerance());
      if (!difference.empty()) continue;
      camp.rows.push_back(k);
      return;
    }
    if (trial.camps.size() < most_camps) {
      trial.camps.push_back({std::move(traces), {k}});
    } else {
      reject_as_different(k, trial, difference, trial.camps.back());
    }
  }

  void reject_as_different(std::size_t k, const Trial& trial, const std::string& place,
                           const Camp& from) {
    if (rows_[k].status != RowStatus::ok) return;
    rows_[k].reject(RowStatus::wrong,
                    phrase("{}{} differs from what block {} gives (see @tolerance, @no_verify)",
                           where(trial), place, format_extent(rows_[from.rows[0]].launch.block)));
  }

  /// The largest camp is taken to be right; of equals, the one nearest the usual 256 threads.
  void reject_dissenters(const Trial& trial) {
    if (trial.camps.empty()) return;
    const Camp& right = *std::ranges::max_element(trial.camps, {}, [&](const Camp& camp) {
      double nearest = HUGE_VAL;
      for (const std::size_t k : camp.rows)
        nearest = std::min(nearest, rows_[k].distance_from_usual());
      return std::pair(camp.rows.size(), -nearest);
    });
    for (const Camp& camp : trial.camps) {
      if (&camp == &right) continue;
      const std::string place = trial.buffers.compare(right.traces, camp.traces, plan_.tolerance());
      for (const std::size_t k : camp.rows) {
        if (!place.empty()) reject_as_different(k, trial, place, right);
      }
    }
  }

  const gpu::Properties device_;
  const KernelPlan& plan_;
  std::span<Row> rows_;
  bool verifying_;
  LaunchWatch watch_;
  Bench bench_;
  std::map<const Compiled*, gpu::LoadedKernel> kernels_;
  std::string defines_;  ///< Of the trials.
  std::list<Trial> trials_;
  std::optional<std::uint64_t> traffic_;
  std::map<std::string, KernelBuffers> timed_buffers_;
};

}  // namespace

std::unique_ptr<Rig> open_kernel_rig(const gpu::Properties& device, const KernelPlan& plan,
                                     std::span<Row> rows, bool verifying,
                                     const LaunchWatch& watch) {
  gpu::select_device(device.index);
  return std::make_unique<KernelRig>(gpu::properties_of(device.index), plan, rows, verifying,
                                     watch);
}

}  // namespace cudakit::lab
