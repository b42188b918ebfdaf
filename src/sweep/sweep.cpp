#include "sweep/sweep.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/log.hpp"
#include "base/text/spelling.hpp"
#include "base/text/text.hpp"
#include "base/threads/machine.hpp"
#include "base/threads/stopwatch.hpp"
#include "sweep/advice.hpp"
#include "sweep/launch/agent_file.hpp"
#include "sweep/rows.hpp"
#include "sweep/subjects/built_in/measure.hpp"
#include "sweep/subjects/kernel/kernel_sweep.hpp"
#include "sweep/subjects/program/program.hpp"
#include "sweep/subjects/program/program_sweep.hpp"
#include "sweep/timing/ranking.hpp"

namespace cudakit::sweep {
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
    const auto device = look_for(gpu::find_gpu);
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
    const auto device = look_for(find_device);
    if (device) nvcc.set_architecture(*device);
    report_.rows = plan.compile(nvcc, device, threads_);
    report_.call = plan.describe_calls(report_.rows);
    if (options_.dry_run || !device) return report_;
    sweep_kernels(report_.rows, plan, request_, nvcc, *device, verifying());
    conclude();
    return report_;
  }

  SweepReport of_program() {
    for (const std::string& word : request_.kernel.command) {
      if (request_.subject.empty())
        report_.subject += (report_.subject.empty() ? "" : " ") + shell_quoted(word);
    }
    sweep_program(
        request_, options_, threads_, log_, [&] { return look_for(find_device); }, report_);
    if (!options_.dry_run) conclude();
    return report_;
  }

 private:
  [[nodiscard]] bool verifying() const { return options_.verify.value_or(true); }

  /// Only a dry run goes on without one.
  std::optional<gpu::Properties> look_for(gpu::Properties (*find)(int index)) {
    try {
      gpu::Properties device = find(options_.device.index);
      report_.device = {DeviceKind::gpu, device.name, "a sweep needs one",
                        device.index,    threads_,    device.peak_bandwidth_gbs};
      return device;
    } catch (const Error& error) {
      if (!options_.dry_run) {
        throw Error(
            ErrorKind::gpu,
            phrase("sweep needs a GPU: {}; @dry_run shows the plan without one", error.what()));
      }
      report_.device = {DeviceKind::gpu, "none",
                        fmt::format("a real run would fail: {}", error.what()),
                        options_.device.index, threads_};
      return std::nullopt;
    }
  }

  void conclude() {
    rank(report_);
    if (report_.rows.empty() || !report_.rows[0].program) report_.advice = advise(report_);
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

/// What is built already, or builds itself, is swept as a command.
void refuse_what_is_no_source(const std::string& path) {
  const std::string quoted = shell_quoted(path);
  const std::string name = lower_case(std::filesystem::path(path).filename().string());
  const std::string extension = extension_of(path);
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    fail_usage("{}: it is a folder; name its .cu files, or build it and use 'sweep -- ./app'",
               path);
  }
  if (name.ends_with("makefile") || name == "cmakelists.txt" || extension == ".mk") {
    fail_usage("{}: it is no source; use \"sweep @build '{}' -- ./app\"", path,
               extension == ".txt" ? "cmake --build build" : "make");
  }
  if (extension == ".py") fail_usage("{}: it is a script; use 'sweep -- python3 {}'", path, quoted);
  if (extension == ".o" || extension == ".a" || extension == ".so")
    fail_usage("{}: it is compiled; link it with '@nvcc_flag {}'", path, quoted);
  if (!identify_file(path)) return;
  const std::string as_command = path.find('/') == std::string::npos ? "./" + quoted : quoted;
  if (is_binary(path)) fail_usage("{}: it is a binary; use 'sweep -- {}'", path, as_command);
  if (text_of(InputFile(path).peek(2)) == "#!" || extension == ".sh") {
    fail_usage("{}: it is a script; use 'sweep -- {}'", path,
               is_executable(path) ? as_command : "sh " + quoted);
  }
}

void check_program_request(const SweepRequest& request, const Options& options) {
  const KernelOptions& kernel = request.kernel;
  if (kernel.call != CallOptions{} || options.grid || !request.sizes.empty() || request.dtype) {
    fail_usage(
        "the program gives the sizes, the arguments, the grid and what is right; leave "
        "out @n, @size, @dtype, @grid, @shared, @arg, @input, @expect and @reference");
  }
  const bool needs_source = !kernel.include_folders.empty() || !kernel.nvcc_flags.empty() ||
                            !kernel.block_macro.empty() || !kernel.patch_path.empty() ||
                            kernel.side_macros != std::array<std::string, 3>{};
  if (!kernel.run && needs_source) {
    fail_usage(
        "@include, @nvcc_flag, @block_macro and @patch need the source: 'sweep FILE.cu @run'");
  }
}

}  // namespace

SweepReport run_sweep(const SweepRequest& request, const Options& options) {
  check_request(request, options);
  const KernelOptions& kernel = request.kernel;
  const std::vector<std::string> names = operation_names();
  if (std::ranges::count(names, request.subject) > 0) return Sweep(request, options).of_operation();
  if (!request.kernels.empty())
    fail_usage("@kernels is for cudakit's own; in a file, choose with @entry");
  if (request.save) fail_usage("@save is for cudakit's own operations, which @block auto serves");
  const bool is_command = request.subject.empty();
  if (!is_command) {
    refuse_what_is_no_source(request.subject);
    std::ranges::for_each(kernel.more_sources, refuse_what_is_no_source);
    if (!kernel.build.empty())
      fail_usage("@build is for a command, as in \"sweep @build make -- ./app\"");
  }
  if (is_command || kernel.run) {
    check_program_request(request, options);
    return Sweep(request, options).of_program();
  }
  if (extension_of(request.subject) != ".cu" && extension_of(request.subject) != ".cuh") {
    const auto meant = nearest_to(request.subject, names);
    fail_usage("{}: sweep takes {}, a .cu file, or a command after --{}", request.subject,
               join(names, ", "), meant ? "; did you mean " + *meant + "?" : "");
  }
  if (kernel.launch || !kernel.patch_path.empty()) fail_usage("@launch and @patch need @run");
  return Sweep(request, options).of_kernels();
}

}  // namespace cudakit::sweep
