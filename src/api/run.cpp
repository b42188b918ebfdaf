#include "api/run.hpp"

#include <algorithm>
#include <new>

#include "base/block_cache.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "base/threads/machine.hpp"
#include "base/threads/stage.hpp"
#include "cpu/dispatch.hpp"

namespace cudakit {
namespace {

constexpr unsigned most_threads = 4096;
constexpr unsigned most_streams = 64;
constexpr std::uint64_t most_listed_elements = 1024;

}  // namespace

struct Session::State {
  /// What an open GPU was given.
  using Settings = std::tuple<int, unsigned, std::optional<std::uint64_t>, std::string,
                              std::uint64_t, std::string>;
  static Settings settings_of(const Options& options) {
    const Block block = options.block.value_or(Block{0});
    return {options.device.index, block.x * block.y.value_or(1), options.grid, options.kernel,
            options.memory,       options.winners_file};
  }

  ThreadPool& pool_of(unsigned threads) {
    if (threads == 0) threads = cores;
    if (!pool || pool->threads() != threads) pool.emplace(threads);
    return *pool;
  }

  std::recursive_mutex turn;
  unsigned cores = usable_cores();
  std::optional<ThreadPool> pool;
  /// For arrays that are on a GPU already. Opening it takes longer than most such jobs do.
  std::shared_ptr<gpu::Gpu> gpu;
  Settings gpu_settings;
  std::shared_ptr<gpu::CodecDevice> codecs;
  std::pair<int, std::uint64_t> opened_for;  ///< The GPU's index, and the option `memory`.
};

Session::Session() : state_(std::make_unique<State>()) {}
Session::~Session() = default;

std::vector<std::string> launch_options(const Options& options) {
  std::vector<std::string> given;
  if (options.block) given.emplace_back(phrase("@block"));
  if (options.grid) given.emplace_back(phrase("@grid"));
  if (!options.kernel.empty()) given.emplace_back(phrase("@kernel"));
  return given;
}

std::vector<std::string> stream_options(const Options& options) {
  std::vector<std::string> given;
  if (options.streams != 0) given.emplace_back(phrase("@streams"));
  if (options.host_memory) given.emplace_back(phrase("@host_memory"));
  return given;
}

Preference preference_in_memory(std::uint64_t bytes) {
  constexpr std::uint64_t done_before_cuda_starts = std::uint64_t{1} << 30;
  return {false, bytes < done_before_cuda_starts
                     ? "the job is too small to repay starting CUDA"
                     : "the CPU reads this data faster than it could be sent to a GPU"};
}

Run::Run(const Operation& operation, const Options& options)
    : operation_(operation),
      options_(options),
      rung_(gpu::choose_rung(operation.family, options)),
      log_(options.log),
      session_(*(options.session != nullptr ? *options.session : own_session_.emplace()).state_),
      turn_(session_.turn),
      pool_(session_.pool_of(options.threads)),
      report_{.command = operation.command, .dry_run = options.dry_run} {
  gpu::check_launch_options(options);
  if (options.threads > most_threads) {
    fail_usage("@threads {}: the most is {}", options.threads, most_threads);
  }
  if (options.streams > most_streams)
    fail_usage("@streams {}: the most is {}", options.streams, most_streams);
  cpu::simd_level();  // A wrong $CUDAKIT_SIMD is found before any work.
}

Report Run::perform(const std::function<void()>& work) {
  const auto finished = [this] {
    release_idle_blocks();
    report_.warnings = log_.take_warnings();
    report_.timing_ms.total = watch_.milliseconds();
    return std::move(report_);
  };
  try {
    work();
  } catch (const Error& error) {
    throw Error(error.kind(), error.what(), std::make_shared<Report>(finished()), error.option());
  } catch (const std::bad_alloc&) {
    throw Error(ErrorKind::data, "out of memory: the job is larger than this process may hold",
                std::make_shared<Report>(finished()));
  }
  return finished();
}

void Run::start_gpu_early(int least_multiprocessors) {
  if (early_start_ms_.valid() || has_warm_codecs()) return;
  early_start_ms_ = std::async([index = options_.device.index, least_multiprocessors] {
    const Stopwatch watch;
    try {
      if (gpu::find_gpu(index).multiprocessors >= least_multiprocessors) gpu::open_gpu(index, {});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): try_gpu() meets it again.
    }
    return watch.milliseconds();
  });
}

void Run::choose_device(const Preference& preference) {
  const Device device = options_.device;
  if (early_start_ms_.valid() && (preference.gpu || device.kind == DeviceKind::gpu))
    report_.timing_ms.startup += early_start_ms_.get();
  const Stage stage("start-up", report_.timing_ms.startup);
  const std::vector<std::string> given = launch_options(options_);
  if (device.kind == DeviceKind::cpu) {
    use_cpu("asked for");
  } else if (device.kind == DeviceKind::gpu) {
    const std::string why_not = try_gpu({true, "asked for"});
    if (why_not.empty()) return;
    if (!options_.dry_run) {
      throw Error(ErrorKind::gpu,
                  phrase("@device gpu: no usable GPU: {}; @device cpu works without one", why_not));
    }
    report_.device = {DeviceKind::gpu, "none", "asked for, but a real run would fail: " + why_not,
                      device.index, pool_.threads()};
  } else if (given.empty() && !preference.gpu) {
    use_cpu(preference.reason);
  } else {
    const std::string why_not =
        given.empty() ? try_gpu(preference) : try_gpu({true, given[0] + " was given"});
    if (!why_not.empty()) use_cpu("no GPU: " + why_not);
  }
}

void Run::use_gpu_that_has_the_data() {
  const auto settings = Session::State::settings_of(options_);
  if (session_.gpu && session_.gpu_settings == settings) {
    gpu_ = session_.gpu;
  } else {
    choose_device({});
    session_.gpu = gpu_;
    session_.gpu_settings = settings;
  }
  if (gpu_) report_gpu("");
}

void Run::report_gpu(std::string reason) {
  const gpu::Properties& properties = gpu_->properties();
  report_.device = {DeviceKind::gpu,  properties.name, std::move(reason),
                    properties.index, pool_.threads(), properties.peak_bandwidth_gbs};
}

std::string Run::try_gpu(const Preference& preference) {
  const int index = options_.device.index;
  try {
    if (gpu::find_gpu(index).multiprocessors < preference.least_multiprocessors)
      return "the one found is slower at this than the CPU";
    gpu_ = gpu::open_gpu(index, options_, saved_winners());
  } catch (const Error& error) {
    return error.what();
  }
  if (gpu_->memory_for_codecs() < preference.least_memory && options_.memory == 0 &&
      !has_warm_codecs()) {
    gpu_.reset();
    return "the one found has too little memory free to be faster than the CPU";
  }
  report_gpu(preference.reason);
  return "";
}

bool Run::has_warm_codecs() const {
  return session_.codecs &&
         session_.opened_for == std::pair(options_.device.index, options_.memory);
}

double Run::gpu_overhead_seconds() const {
  return has_warm_codecs() ? tuning::first_wave_seconds : tuning::gpu_overhead_seconds;
}

std::shared_ptr<gpu::CodecDevice> Run::open_codec_device() {
  if (has_warm_codecs()) return session_.codecs;
  session_.opened_for = {options_.device.index, options_.memory};
  return session_.codecs = gpu_->open_codec_device();
}

gpu::Winners Run::saved_winners() {
  // A saved block could make the user's own grid too small.
  if (options_.block || options_.grid || options_.winners_file.empty()) return {};
  gpu::WinnersFile file = gpu::load_winners(options_.winners_file);
  if (!file.fault.empty()) {
    log_.write(LogLevel::warning, "{}: {}; where it gives no block, the default is used",
               options_.winners_file, file.fault);
  }
  return std::move(file.winners);
}

void Run::use_cpu(std::string reason) {
  std::vector<std::string> given = launch_options(options_);
  std::ranges::copy(stream_options(options_), std::back_inserter(given));
  if (!given.empty()) reason += fmt::format("; {} had no effect", join(given, ", "));
  report_.device = {.kind = DeviceKind::cpu,
                    .name = cpu_name(),
                    .reason = std::move(reason),
                    .threads = pool_.threads()};
}

void Run::plan(const gpu::Problem& problem, const gpu::Rung* off_the_ladder) {
  const bool is_imagined =
      !gpu_ && !is_for_images(problem.family) && !launch_options(options_).empty();
  const bool is_on_cpu = options_.device.kind == DeviceKind::cpu;
  // A grid that no GPU could take does not stop a job that was sent to the CPU.
  if (is_on_cpu && (!is_imagined || options_.grid)) return;
  const Options options = gpu::options_for(problem.family, options_);
  const gpu::Rung& rung =
      off_the_ladder != nullptr ? *off_the_ladder : gpu::choose_rung(problem.family, options);
  gpu::Geometry geometry = gpu::plan_launch(rung, problem, options, 0);
  if (!options_.dry_run && (!is_imagined || report_.planned_launch)) return;
  LaunchReport launch = gpu::describe_launch(rung, geometry);
  if (gpu_ && off_the_ladder == nullptr) geometry = gpu_->plan(problem, launch);
  launch.advice = gpu::advise(launch);
  launch.arithmetic = gpu::explain_grid(rung, problem, options, geometry);
  if (options_.dry_run && problem.elements <= most_listed_elements) {
    launch.assignments = gpu::list_assignments(rung, problem, geometry);
  }
  (options_.dry_run ? report_.launch : report_.planned_launch) = std::move(launch);
}

}  // namespace cudakit
