#include "sweep/subjects/program/program_sweep.hpp"

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/text/text.hpp"
#include "sweep/check/sanitizer.hpp"
#include "sweep/rows.hpp"
#include "sweep/subjects/program/whole_program.hpp"

namespace cudakit::sweep {
namespace {

/// By default, a kernel with less of the program's time is not swept.
constexpr double least_share = 0.01;

bool is_named(const Signature& kernel, const std::string& entry) {
  return is_called(kernel.name, entry) || is_called(kernel.without_template_arguments(), entry);
}

std::string name_some(const std::vector<std::string>& names) {
  constexpr std::size_t most_named = 6;
  std::vector<std::string> shown;
  for (std::size_t k = 0; k < std::min(names.size(), most_named); ++k)
    shown.push_back(names[k].substr(0, names[k].find('<')));
  if (names.size() > most_named) shown.push_back(fmt::format("{} more", names.size() - most_named));
  return listed(shown);
}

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
    choose_kernels();
    while (!examine_own_build()) {
    }
    OutputRules rules{options_.tolerance};
    for (const KernelSearch& search : searches_) search.describe_outputs(rules);
    for (const KernelProfile& kernel : runs_.own().kernels) {
      if (kernel.signature.traits.has_atomics)
        rules.adding_blocks = std::max(rules.adding_blocks, count_of(kernel.heaviest().shape.grid));
    }
    runs_.learn_of_outputs(rules, again_ ? &*again_ : nullptr);
    examine_other_builds();
    if (sanitizer) sanitize(*sanitizer);
    for (KernelSearch& search : searches_) search.finish();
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

  /// The heaviest first.
  void choose_kernels() {
    const Profile& profile = runs_.own();
    const std::vector<std::string>& entries = options_.entries;
    const bool is_by_name = !entries.empty() && entries != std::vector<std::string>{"all"};
    std::vector<const KernelProfile*> kernels;
    for (const KernelProfile& kernel : profile.kernels) kernels.push_back(&kernel);
    std::ranges::stable_sort(kernels, std::greater(), &KernelProfile::nanoseconds);
    std::vector<std::string> all;
    std::map<std::string, std::vector<std::string>> left_out;
    for (const KernelProfile* kernel : kernels) {
      const std::string& name = all.emplace_back(kernel->signature.name);
      const auto is_its_name = [&](const auto& entry) {
        return is_named(kernel->signature, entry);
      };
      if (is_by_name && std::ranges::none_of(entries, is_its_name)) {
        left_out[phrase("not named by @entry")].push_back(name);
      } else if (!is_by_name && kernel->is_of_a_library()) {
        left_out["of libraries"].push_back(name);
      } else if (entries.empty() && profile.share_of(*kernel).value_or(1) < least_share) {
        left_out["under 1% of the time"].push_back(name);
      } else if (!kernel->can_be_held()) {
        left_out["only in graphs"].push_back(name);
        log_.warn(fmt::format("{} is launched only from a graph ({}), and was not swept", name,
                              counted(kernel->graph_launches, "time")));
      } else {
        searches_.emplace_back(context_, *kernel, profile.share_of(*kernel));
      }
    }
    log_.write(LogLevel::info, "profile  {} took {:.3g} ms on the GPU",
               counted(all.size(), "kernel"), static_cast<double>(profile.nanoseconds) / 1e6);
    std::vector<std::string> reasons;
    for (const auto& [why, names] : left_out) {
      reasons.push_back(
          fmt::format("{} {}: {}", counted(names.size(), "kernel"), why, name_some(names)));
      log_.write(LogLevel::info, "left out {}", reasons.back());
    }
    for (const std::string& entry : entries) {
      if (is_by_name && std::ranges::none_of(
                            kernels, [&](auto* each) { return is_named(each->signature, entry); }))
        fail_usage("@entry {}: the program does not launch it, only {}", entry, name_some(all));
    }
    if (!searches_.empty()) return;
    fail(
        "{}: it has no kernel to sweep, only {}. Name one with @entry, or sweep a graph's from its "
        ".cu file",
        report_.subject, join(reasons, "; "));
  }

  [[nodiscard]] std::vector<agent::WantedLaunch> still_wanted() const {
    std::vector<agent::WantedLaunch> wanted;
    for (const KernelSearch& search : searches_) {
      const KernelProfile& kernel = search.kernel();
      if (search.is_done()) continue;
      if (runs_.own().is_whole() && kernel.launches > 0 && options_.launch > kernel.launches) {
        fail_usage("@launch {}: {} is launched only {}; choose kernels with @entry",
                   *options_.launch, kernel.signature.name, counted(kernel.launches, "time"));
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

  /// What the kernels that have no row for a build gain in it, where their launches show a change.
  [[nodiscard]] std::map<std::string, double> gains_in(const Profile& rebuilt) const {
    const Profile& own = runs_.own();
    std::map<std::string, double> gains;
    for (const KernelProfile& kernel : own.kernels) {
      const KernelProfile* other = rebuilt.counterpart_of(kernel, own);
      const KernelProfile none{"", {}};
      const KernelProfile& now = other != nullptr ? *other : none;
      const bool is_timed =
          kernel.nanoseconds > 0 && (other != nullptr ? now.nanoseconds : rebuilt.nanoseconds) > 0;
      if (!is_timed || std::tie(now.first_shape, now.launches, now.signature.whole) ==
                           std::tie(kernel.first_shape, kernel.launches, kernel.signature.whole))
        continue;
      gains[kernel.signature.name] =
          (static_cast<double>(kernel.nanoseconds) - static_cast<double>(now.nanoseconds)) /
          static_cast<double>(own.nanoseconds);
    }
    return gains;
  }

  [[nodiscard]] agent::WantedLaunch like_launch_of(const KernelSearch& search,
                                                   const KernelProfile& other) const {
    const bool is_alike = other.launches == search.kernel().launches || other.nanoseconds == 0;
    return is_alike ? agent::WantedLaunch{other.symbol, search.skipped()} : other.heaviest();
  }

  void examine_other_build(const Changes& changes, double seconds) {
    struct Waiting {
      KernelSearch* search;
      Candidate* candidate;
      const KernelProfile* kernel;
    };
    const Variant& variant = runs_.variant(changes);
    std::list<Waiting> waiting;
    std::vector<agent::WantedLaunch> wanted;
    for (KernelSearch& search : searches_) {
      const auto candidate = std::ranges::find(search.candidates(), changes, &Candidate::changes);
      if (candidate == search.candidates().end()) continue;
      const KernelProfile* kernel = variant.profile.counterpart_of(search.kernel(), runs_.own());
      if (variant.output.difference) candidate->row.checked_by = CheckedBy::output;
      if (!variant.fault.empty() || kernel == nullptr) {
        search.give_up(candidate->row,
                       variant.fault.empty() ? "the program does not launch it" : variant.fault);
        continue;
      }
      candidate->other_gains = gains_in(variant.profile);
      candidate->other_gains.erase(search.kernel().signature.name);
      waiting.push_back({&search, &*candidate, kernel});
      wanted.push_back(like_launch_of(search, *kernel));
    }
    if (waiting.empty()) return;
    const auto run = runs_.hold(program_.build(changes), wanted);
    const bool is_only_kernel = variant.profile.kernels.size() == 1;
    auto current = waiting.end();
    try {
      for (std::optional<agent::HeldKernel> held; !waiting.empty() && (held = run->next());) {
        current = std::ranges::find(waiting, held->symbol,
                                    [](const Waiting& each) { return each.kernel->symbol; });
        if (current == waiting.end()) continue;
        current->search->examine(*run, held->launch, *current->candidate,
                                 {*current->kernel, variant.output, is_only_kernel, seconds});
        waiting.erase(std::exchange(current, waiting.end()));
      }
    } catch (const Refused& refusal) {
      for (const Waiting& each : waiting) each.search->give_up(each.candidate->row, refusal.why);
    } catch (const Lost& loss) {
      for (auto each = waiting.begin(); each != waiting.end(); ++each)
        each->search->give_up(each->candidate->row,
                              (each == current ? "" : "an earlier kernel fails: ") + loss.why);
    }
  }

  void examine_other_builds() {
    std::vector<Changes> variants;
    for (KernelSearch& search : searches_) {
      for (const Candidate& candidate : search.candidates()) {
        if (candidate.changes && std::ranges::count(variants, *candidate.changes) == 0)
          variants.push_back(*candidate.changes);
      }
      if (std::ranges::any_of(search.candidates(),
                              [](const Candidate& each) { return each.changes.has_value(); }))
        search.set_fed_bytes(runs_.find_what_is_fed(search));
    }
    context_.request.show_status("building " + counted(variants.size(), "variant"));
    program_.build_ahead(variants);
    for (std::size_t k = 0; k < variants.size(); ++k) {
      context_.request.show_status(fmt::format("running variant {} of {}", k + 1, variants.size()));
      examine_other_build(variants[k],
                          context_.request.max_seconds / static_cast<double>(variants.size()));
    }
  }

  // CUPTI cannot watch a program that compute-sanitizer does, so each row needs a build with its
  // block.
  void sanitize(const Sanitizer& sanitizer, KernelSearch& search, Candidate& candidate) {
    const Changes changes = candidate.changes.value_or(
        with_constants(context_.combinations[0].settings, candidate.constants));
    const bool has_a_build = candidate.changes || !candidate.constants.empty();
    const KernelProfile* kernel =
        has_a_build ? runs_.variant(changes).profile.counterpart_of(search.kernel(), runs_.own())
                    : &search.kernel();
    // Fewer blocks do no harm, but more could overrun for no fault of the block's.
    const auto fits = [&](const Sides& grid) {
      return count_of(grid) <= count_of(candidate.shape.grid);
    };
    if (kernel == nullptr ||
        std::ranges::none_of(kernel->grids_with(candidate.shape.block), fits)) {
      return candidate.row.reject(RowStatus::invalid,
                                  phrase("compute-sanitizer could not check it: no build of the "
                                         "program has this launch (see @build)"));
    }
    sanitizer.check(candidate.row, runs_.unwatched(changes), kernel->symbol,
                    like_launch_of(search, *kernel).skipped,
                    [](const Invocation& invocation, const TimeLimits& limits) {
                      return WatchedRun(invocation, {}, limits).finish();
                    });
  }

  void sanitize(const Sanitizer& sanitizer) {
    for (KernelSearch& search : searches_) {
      context_.request.show_status("sanitizing " + search.kernel().signature.name);
      for (Candidate& candidate : search.candidates()) {
        if (candidate.row.time) sanitize(sanitizer, search, candidate);
      }
    }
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

/// For a dry run: each kernel of the source, and the constants that set its block.
std::vector<std::string> list_kernels(const SourceFiles& sources,
                                      const std::vector<Setting>& macros,
                                      const KernelOptions& options) {
  std::vector<std::string> lines{"The program builds."};
  for (const SourceFile& file : sources.all()) {
    for (const KernelOutline& kernel : file.outline.kernels) {
      const LaunchSite site = find_launch_site(
          sources, {}, {.name = kernel.name, .outline = &kernel}, {}, macros, options);
      std::vector<std::string> constants;
      for (const std::optional<BlockConstant>& each : site.constants) {
        if (!each) continue;
        std::string text = each->name;
        if (each->value > 0) text += fmt::format("{}{}", text.empty() ? "" : " = ", each->value);
        if (!each->place.empty()) text += " (" + sources.describe_place(each->place) + ")";
        if (std::ranges::count(constants, text) == 0) constants.push_back(text);
      }
      if (site.place.empty()) {
        lines.push_back(kernel.name + ": no launch of it was found in the source.");
        continue;
      }
      lines.push_back(fmt::format(
          "{}, {}: {}{}.", kernel.name, sources.describe_place(site.place),
          constants.empty() ? "no constant was found to set its block"
                            : "its block is set by " + listed(constants),
          site.is_compiled_in ? ". The kernel uses that too, so each block needs a build" : ""));
    }
  }
  return lines;
}

}  // namespace

void sweep_program(const SweepRequest& given, const Options& options, unsigned threads, Log& log,
                   const std::function<std::optional<gpu::Properties>()>& find_device,
                   SweepReport& report) {
  SweepRequest request = given;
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
