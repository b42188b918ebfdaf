#include "lab/sweep.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/log.hpp"
#include "base/text/spelling.hpp"
#include "base/text/text.hpp"
#include "base/threads/machine.hpp"
#include "base/threads/stopwatch.hpp"
#include "lab/advice.hpp"
#include "lab/kernel/isolation.hpp"
#include "lab/kernel/lone_launch.hpp"
#include "lab/measure.hpp"
#include "lab/program/program_sweep.hpp"
#include "lab/ranking.hpp"
#include "lab/rows.hpp"

namespace cudakit::lab {
namespace {

constexpr std::uint64_t most_elements = std::uint64_t{1} << 48;

void check_request(const SweepRequest& request, const Options& options) {
  if (options.device.kind == DeviceKind::cpu && !options.dry_run) {
    fail_usage("@device cpu: a sweep times a GPU's kernels; give @device gpu, or @dry_run");
  }
  gpu::check_launch_options(options);
  for (const Block& block : request.blocks) gpu::check_launch_options({.block = block});
  for (const Size& size : request.sizes) {
    if (size.n == 0 || size.n > most_elements)
      fail_usage("a sweep's size must be from 1 to 2^48, not {}", size.n);
  }
  if (!request.reductions.empty() && request.subject != operation_of(Family::reduce).command)
    fail_usage("@op is for sweep reduce");
  if (request.save && options.grid)
    fail_usage("@save: a winner for one @grid would not hold for others");
  if (request.save && options.winners_file.empty())
    fail_usage("@save: set $XDG_CACHE_HOME or $HOME");
}

class Sweep {
 public:
  Sweep(const SweepRequest& request, const Options& options)
      : request_(request),
        options_(options),
        log_(options.log),
        threads_(options.threads != 0 ? options.threads : usable_cores()),
        report_{.subject = request.subject, .dry_run = options.dry_run} {}

  SweepReport of_operation() {
    const OperationPlan plan(request_, options_);
    const auto device = find_device([&] { return gpu::find_gpu(options_.device.index); });
    report_.subject = plan.subject();
    report_.dtype = name_of(plan.dtype());
    report_.rows = plan.rows(device);
    if (options_.dry_run || !device) return report_;
    ThreadPool pool(threads_);
    measure(report_.rows, request_, device->l2_bytes, [&](std::span<Row> rows) {
      return open_operation_rig(*device, plan, rows, verifying(), pool);
    });
    conclude();
    if (request_.save) save(plan, device->name);
    return report_;
  }

  SweepReport of_kernels() {
    FilePlan plan(request_, options_, log_);
    Nvcc nvcc(request_);
    const auto device = find_device([&] { return find_gpu_in_child(options_.device.index); });
    if (device) nvcc.set_architecture(*device);
    report_.rows = plan.compile(nvcc, device, threads_);
    report_.call = plan.describe_calls(report_.rows);
    if (options_.dry_run || !device) return report_;
    if (request_.kernel.sanitize)
      sanitize(report_.rows, plan, Sanitizer(nvcc), request_, device->index);
    measure_in_child(
        report_.rows, request_,
        [&](std::vector<Row>& rows, const SweepRequest& request, const LaunchWatch& watch) {
          measure(rows, request, device->l2_bytes, [&](std::span<Row> group) {
            const auto first = static_cast<std::size_t>(group.data() - rows.data());
            return open_kernel_rig(*device, plan, group, verifying(),
                                   [&watch, first](std::optional<Launching> launch) {
                                     if (launch) launch->row += first;
                                     watch(launch);
                                   });
          });
        });
    conclude();
    return report_;
  }

  SweepReport of_program() {
    ProgramSweep program(request_, options_, threads_, log_);
    const auto device = find_device([&] { return find_gpu_in_child(options_.device.index); });
    program.build(device);
    if (options_.dry_run || !device) {
      report_.advice = {"The program builds. Its launches are known only by running it."};
      return report_;
    }
    program.run(*device, report_);
    conclude();
    return report_;
  }

 private:
  [[nodiscard]] bool verifying() const { return options_.verify.value_or(true); }

  /// Only a dry run goes on without one.
  std::optional<gpu::Properties> find_device(const std::function<gpu::Properties()>& find) {
    try {
      gpu::Properties device = find();
      report_.device = {DeviceKind::gpu, device.name, "a sweep needs one",
                        device.index,    threads_,    device.peak_bandwidth_gbs};
      return device;
    } catch (const Error& error) {
      if (!options_.dry_run) {
        throw Error(
            ErrorKind::gpu,
            phrase("sweep needs a GPU: {}; @dry_run lists the launches without one", error.what()));
      }
      report_.device = {DeviceKind::gpu, "none",
                        fmt::format("a real run would fail: {}", error.what()),
                        options_.device.index, threads_};
      return std::nullopt;
    }
  }

  void conclude() {
    rank(report_);
    report_.advice = advise(report_);
    for (const std::string& warning : gather_warnings(report_.rows)) log_.warn(warning);
    report_.total_ms = watch_.milliseconds();
  }

  /// Each kernel has a winner of its own. Of two sizes in one class, the later counts.
  void save(const OperationPlan& plan, const std::string& gpu_name) {
    gpu::Winners winners;
    for (const std::span<Row> rows : by_contest(report_.rows)) {
      std::map<std::string, std::vector<Row>> by_kernel;
      for (const Row& row : rows) by_kernel[row.launch.kernel].push_back(row);
      for (const auto& [kernel, its_rows] : by_kernel) {
        const Row* winner = winner_of(its_rows);
        if (winner == nullptr) continue;
        winners[gpu::winner_key(gpu_name, plan.rung_of(*winner), plan.problem_of(winner->size))] =
            plan.options_of(*winner).block.value_or(Block{});
      }
    }
    const std::string& path = options_.winners_file;
    try {
      if (const std::string fault = gpu::save_winners(path, winners); !fault.empty()) {
        log_.write(LogLevel::warning, "{}: {}; the old file is now {}.damaged", path, fault, path);
      }
      log_.write(LogLevel::info, "saved    {} for @block auto, in {}",
                 counted(winners.size(), "winner"), path);
    } catch (const Error& error) {
      report_.error = error.what();  // The measurements are still worth showing.
    }
  }

  Stopwatch watch_;
  const SweepRequest& request_;
  const Options& options_;
  Log log_;
  unsigned threads_;
  SweepReport report_;
};

}  // namespace

SweepReport sweep(const SweepRequest& request, const Options& options) {
  check_request(request, options);
  const std::vector<std::string> names = operation_names();
  if (std::ranges::count(names, request.subject) > 0) return Sweep(request, options).of_operation();
  if (!request.kernel.run && extension_of(request.subject) != ".cu" &&
      extension_of(request.subject) != ".cuh") {
    const auto meant = nearest_to(request.subject, names);
    fail_usage("{}: sweep takes {} or a .cu file{}", request.subject, join(names, ", "),
               meant ? "; did you mean " + *meant + "?" : "");
  }
  if (!request.kernels.empty())
    fail_usage("@kernels is for cudakit's own; in a file, choose with @entry");
  if (request.save) fail_usage("@save is for cudakit's own operations, which @block auto serves");
  if (request.kernel.run && (request.kernel.call != CallOptions{} || options.grid ||
                             !request.sizes.empty() || request.dtype)) {
    fail_usage(
        "with @run, the program gives the sizes, the arguments, the grid and what is right; leave "
        "out @n, @size, @dtype, @grid, @shared, @arg, @input, @expect and @reference");
  }
  Sweep sweep(request, options);
  return request.kernel.run ? sweep.of_program() : sweep.of_kernels();
}

}  // namespace cudakit::lab
