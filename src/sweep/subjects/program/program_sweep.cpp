#include "sweep/subjects/program/program_sweep.hpp"

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/text/text.hpp"
#include "sweep/subjects/program/kernel_choice.hpp"
#include "sweep/subjects/program/other_builds.hpp"
#include "sweep/subjects/program/whole_program.hpp"

namespace cudakit::sweep {
namespace {

class ProgramSweep {
 public:
  ProgramSweep(const SearchContext& context, Program& program, Build own, Log& log,
               SweepReport& report)
      : context_(context),
        options_(context.request.kernel),
        program_(program),
        log_(log),
        report_(report),
        runs_(context, program, std::move(own)) {}

  void run(const std::optional<Sanitizer>& sanitizer) {
    report_outcome();
    for (const KernelProfile* kernel :
         choose_kernels(runs_.own(), options_.entries, report_.subject, log_))
      searches_.emplace_back(context_, *kernel);
    while (!examine_own_build()) {
    }
    OutputRules rules{options_.tolerance};
    for (const KernelSearch& search : searches_) search.describe_outputs(rules);
    rules.adding_blocks = runs_.own().adding_blocks();
    runs_.learn_of_outputs(rules, again_ ? &*again_ : nullptr);
    examine_other_builds(context_, searches_, program_, runs_);
    if (sanitizer) sanitize_builds(context_, searches_, runs_, *sanitizer);
    for (KernelSearch& search : searches_) search.finish(runs_.own().share_of(search.kernel()));
    answer_for_the_program(context_, searches_, program_, runs_, report_);
    runs_.clean_up();
    for (KernelSearch& search : searches_) add_rows(search);
  }

 private:
  void report_outcome() {
    const RunOutcome& outcome = runs_.own().outcome;
    for (const std::string_view line : split(outcome.output, '\n')) {
      if (!line.empty()) log_.write(LogLevel::detail, "program: {}", line);
    }
    if (outcome.was_cut_short) {
      log_.warn(
          phrase("the program was stopped after {} s of launching the same kernels; if it has "
                 "more, give a longer @timeout",
                 TimeLimits(options_).repetition));
    }
    if (outcome.has_left_children) {
      log_.warn(
          "the program left processes running, which were stopped; to have their kernels "
          "swept, make it wait for them");
    }
    if (!outcome.failure.empty())
      report_.error = fmt::format("{}: {}", report_.subject, outcome.failure);
    if (!runs_.own().kernels.empty()) return;
    if (!outcome.trouble.empty()) throw Error(ErrorKind::gpu, outcome.trouble);
    if (!report_.error.empty()) fail("{}", report_.error);
    const char* hint = options_.run ? "its arguments go after --"
                       : outcome.has_used_cuda
                           ? "give it the arguments that make it do its work"
                           : "it never started CUDA here. If it runs in a container "
                             "or on another machine, run cudakit there";
    fail("{}: it ended without launching a kernel; {}", report_.subject, hint);
  }

  [[nodiscard]] std::vector<agent::WantedLaunch> still_wanted() const {
    std::vector<agent::WantedLaunch> wanted;
    for (const KernelSearch& search : searches_) {
      const KernelProfile& kernel = search.kernel();
      if (search.is_done()) continue;
      if (runs_.own().is_whole() && kernel.launches > 0 &&
          options_.launch.value_or(0) > kernel.launches) {
        fail_usage("@launch {}: {} is launched only {}; choose kernels with @entry",
                   options_.launch.value_or(0), kernel.label, counted(kernel.launches, "time"));
      }
      wanted.push_back(options_.launch || takes_first_launches_
                           ? agent::WantedLaunch{kernel.symbol, options_.launch.value_or(1) - 1}
                           : kernel.heaviest());
    }
    return wanted;
  }

  [[nodiscard]] LaunchSite site_of(const KernelSearch& search,
                                   const agent::HeldKernel& held) const {
    if (!options_.run) return {};
    return find_launch_site(
        context_.sources,
        lines_at(runs_.own_build().invocation.arguments[0], held.return_addresses),
        search.kernel().signature, held.launch.shape.block, context_.combinations[0].settings,
        options_);
  }

  [[nodiscard]] bool are_all_done() const {
    return std::ranges::all_of(searches_, &KernelSearch::is_done);
  }

  /// False if another process has to go on: this one was lost, or failed for what was done to it.
  bool examine_own_build() {
    const Profile& own = runs_.own();
    if (are_all_done() && own.outcome.was_cut_short) return true;
    Profile seen;
    const auto run = runs_.hold(runs_.own_build(), still_wanted(), &seen);
    KernelSearch* search = nullptr;
    bool is_disturbed = false;
    try {
      while (const std::optional<agent::HeldKernel> held = run->next()) {
        search = &*std::ranges::find(searches_, held->symbol,
                                     [](const KernelSearch& each) { return each.kernel().symbol; });
        if (!search->is_done())
          search->examine(*run, *held, site_of(*search, *held), std::exchange(is_disturbed, true));
        search = nullptr;
        if (are_all_done() && own.outcome.was_cut_short) return true;
      }
    } catch (const Lost& loss) {
      if (search != nullptr ? !search->fails_by_itself() : is_disturbed) return false;
      if (report_.error.empty())
        report_.error = fmt::format("{} could not go on: {}", report_.subject, loss.why);
      return true;
    }
    seen.outcome = run->finish();
    // Kernels that are done are left alone the next time.
    if (is_disturbed && own.outcome.failure.empty() && !seen.outcome.failure.empty()) {
      log_.warn("the program works by itself, but once its kernels had been launched again, " +
                seen.outcome.failure +
                "; they may keep state that is not restored, and their rows may be unsound");
      return false;
    }
    if (seen.is_whole()) again_ = std::move(seen);
    // A program whose launches differ from run to run may never make the heaviest again.
    return are_all_done() || std::exchange(takes_first_launches_, true);
  }

  /// In the order of their blocks.
  void add_rows(KernelSearch& search) {
    std::vector<Row> rows;
    for (const Candidate& candidate : search.candidates()) rows.push_back(candidate.row);
    const std::string defines = rows[0].defines;
    std::ranges::sort(rows, {}, [&](const Row& row) {
      return std::tuple(row.defines != defines, row.defines, row.launch.block);
    });
    std::ranges::move(rows, std::back_inserter(report_.rows));
  }

  const SearchContext& context_;
  const KernelOptions& options_;
  Program& program_;
  Log& log_;
  SweepReport& report_;
  ProgramRuns runs_;
  std::list<KernelSearch> searches_;
  std::optional<Profile> again_;  ///< A second whole run of the program as it is.
  bool takes_first_launches_ = false;
};

/// A flag such as -DTILE=64 may set a block, so it becomes a macro that other builds can change.
std::vector<Setting> take_numbers(std::vector<std::string>& flags) {
  std::vector<Setting> numbers;
  std::erase_if(flags, [&](const std::string& flag) {
    const std::size_t equals = flag.find('=');
    if (!flag.starts_with("-D") || equals == std::string::npos) return false;
    const Setting macro{flag.substr(2, equals - 2), flag.substr(equals + 1)};
    const bool is_number =
        lex(macro.name).tokens == Tokens{macro.name} && whole_number<unsigned>(macro.value) > 1U;
    if (is_number) numbers.push_back(macro);
    return is_number;
  });
  return numbers;
}

}  // namespace

void sweep_program(SweepRequest request, const Options& options, unsigned threads, Log& log,
                   const std::function<std::optional<gpu::Properties>()>& find_device,
                   SweepReport& report) {
  const std::vector<Setting> numbers = take_numbers(request.kernel.nvcc_flags);
  const KernelOptions& kernel = request.kernel;
  const SourceFiles sources(request);
  for (const SourceFile& file : sources.all()) {
    if (const auto patch = identify_file(kernel.patch_path);
        patch && patch == identify_file(file.path))
      fail_usage("@patch {}: that would replace a source file; choose another name",
                 kernel.patch_path);
  }
  std::vector<Combination> combinations = combine(kernel.defines);
  for (Combination& each : combinations)
    std::ranges::copy(numbers, std::back_inserter(each.settings));
  std::optional<Nvcc> nvcc;
  if (kernel.run) nvcc.emplace(request);
  const std::unique_ptr<Program> program =
      nvcc ? open_source_program(request, *nvcc, sources, threads, log) : open_command(kernel, log);
  const std::optional<gpu::Properties> device = find_device();
  if (nvcc && device) nvcc->set_architecture(*device);
  request.show_status("building the program");
  Build own = program->build_own({combinations[0].settings});
  if (options.dry_run || !device) {
    report.advice =
        nvcc ? list_kernels(sources, combinations[0].settings, kernel)
             : std::vector<std::string>{"The command is there. Only a run shows its launches."};
    return;
  }
  std::optional<Sanitizer> sanitizer;
  if (kernel.sanitize) sanitizer.emplace(nvcc ? &*nvcc : nullptr, kernel);
  log.write(LogLevel::info, "runs     {} is run several times, and may write its files each time",
            report.subject);
  request.show_status("running the program");
  const SearchContext context{request, options.verify.value_or(true), *device, sources,
                              combinations};
  if (!kernel.build.empty() && combinations.size() > 1)
    log.write(LogLevel::info,
              "builds   @build runs for each value; if you stop the sweep, build again yourself");
  try {
    ProgramSweep(context, *program, std::move(own), log, report).run(sanitizer);
  } catch (const Error&) {
    program->build({combinations[0].settings});
    throw;
  }
}

}  // namespace cudakit::sweep
