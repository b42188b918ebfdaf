#include "lab/program/program_sweep.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "lab/rows.hpp"

namespace cudakit::lab {
namespace {

TimeLimits limits_of(const KernelOptions& options) {
  return {options.seconds_for_a_launch(), options.timeout_seconds.value_or(120),
          options.timeout_seconds.value_or(20)};
}

bool is_named(const Signature& kernel, const std::string& entry) {
  return is_called(kernel.name, entry) || is_called(kernel.without_template_arguments(), entry);
}

}  // namespace

ProgramSweep::ProgramSweep(const SweepRequest& request, const Options& options, unsigned threads,
                           Log& log)
    : request_(request),
      options_(options),
      log_(log),
      sources_(request),
      combinations_(combine(request.kernel.defines)),
      nvcc_(request),
      builder_(nvcc_, sources_, threads),
      limits_(limits_of(request.kernel)) {}

void ProgramSweep::build(const std::optional<gpu::Properties>& device) {
  if (device) nvcc_.set_architecture(*device);
  request_.show_status("building the program");
  const Build build = builder_.build({{combinations_[0].settings}})[0];
  const bool lacks_main = build.error.find("undefined reference to `main'") != std::string::npos;
  if (lacks_main)
    fail("{}: it has no main; name the file that does as well, or leave out @run",
         request_.subject);
  for (const std::string& line : build.messages)
    log_.write(build.error.empty() ? LogLevel::detail : LogLevel::notice, "nvcc: {}", line);
  if (const std::size_t at = build.error.find("undefined reference"); at != std::string::npos) {
    fail("{} does not link: {}; name its other source files too, or a library with @nvcc_flag",
         request_.subject, build.error.substr(at));
  }
  if (!build.error.empty()) fail("{} does not compile: {}", request_.subject, build.error);
  executable_ = build.executable;
}

Invocation ProgramSweep::invocation_of(const std::string& executable) const {
  Invocation invocation{request_.kernel.program_arguments};
  invocation.arguments.insert(invocation.arguments.begin(), executable);
  const char* libraries = std::getenv("LD_LIBRARY_PATH");
  const bool has_libraries = libraries != nullptr && *libraries != 0;
  invocation.variables = {
      fmt::format("{}={}", agent::start_variable, start_),
      fmt::format("LD_LIBRARY_PATH={}{}", has_libraries ? libraries + std::string(":") : "",
                  nvcc_.toolkit_path("lib64"))};
  // The program takes the first GPU that it sees.
  if (const auto index = static_cast<std::size_t>(options_.device.index); index > 0) {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    invocation.variables.push_back(
        "CUDA_VISIBLE_DEVICES=" +
        (visible != nullptr ? std::string(split(visible, ',').at(index)) : std::to_string(index)));
  }
  return invocation;
}

bool ProgramSweep::is_wanted(const Signature& kernel) const {
  const std::vector<std::string>& entries = request_.kernel.entries;
  if (entries.empty() || entries == std::vector<std::string>{"all"})
    return !kernel.is_of_a_library();
  return std::ranges::any_of(entries,
                             [&](const std::string& entry) { return is_named(kernel, entry); });
}

KernelSearch* ProgramSweep::search_for(const Signature& kernel) {
  const auto found = std::ranges::find(
      searches_, kernel.whole, [](const KernelSearch& each) { return each.kernel().whole; });
  return found != searches_.end() ? &*found : nullptr;
}

bool ProgramSweep::run_as_it_is(const SearchContext& context, SweepReport& report) {
  request_.show_status("running the program");
  RunningProgram program(invocation_of(executable_), limits_);
  KernelSearch* search = nullptr;
  bool is_disturbed = false;
  try {
    while (const std::optional<Sighting> sighting = program.next()) {
      const Signature kernel = read_signature(sighting->symbol, sources_.all());
      if (std::ranges::count(launched_, kernel.name) == 0) launched_.push_back(kernel.name);
      if (!is_wanted(kernel)) continue;
      search = search_for(kernel);
      if (search == nullptr) {
        const LaunchSite site =
            find_launch_site(sources_, line_at(executable_, sighting->return_address), kernel,
                             sighting->geometry.block, combinations_[0].settings, request_.kernel);
        search = &searches_.emplace_back(context, kernel, site, sighting->geometry);
      }
      if (!search->is_done())
        search->examine(program, sighting->geometry, std::exchange(is_disturbed, true));
      for (Candidate& candidate : search->candidates())
        std::tie(candidate.executable, candidate.symbol) = std::tie(executable_, sighting->symbol);
      search = nullptr;
    }
  } catch (const Lost& loss) {
    if (search != nullptr ? !search->fails_by_itself() : is_disturbed) return false;
    report.error = fmt::format("{} could not go on: {}", request_.subject, loss.why);
    return true;
  }
  // Kernels that are done are left alone the next time, which shows whose fault this is.
  if (is_disturbed && program.has_ended_badly()) {
    failure_when_disturbed_ = program.failure();
    return false;
  }
  conclude(program, report);
  return true;
}

void ProgramSweep::conclude(const RunningProgram& program, SweepReport& report) const {
  for (const std::string_view line : split(program.output(), '\n')) {
    if (!line.empty()) log_.write(LogLevel::detail, "program: {}", line);
  }
  for (const std::string& symbol : program.in_graphs()) {
    const Signature kernel = read_signature(symbol, sources_.all());
    if (is_wanted(kernel) && std::ranges::count(launched_, kernel.name) == 0)
      log_.warn(fmt::format("{} is launched only from a graph, and was not swept", kernel.name));
  }
  if (program.was_cut_short()) {
    log_.warn(
        phrase("the program was stopped after {} s of launching the same kernels; if it has more, "
               "give a longer @timeout",
               limits_.repetition));
  }
  if (const std::string failure = program.failure(); !failure.empty()) {
    report.error = fmt::format("{}: {}", request_.subject, failure);
    if (searches_.empty()) fail("{}", report.error);
    return;
  }
  if (!failure_when_disturbed_.empty()) {
    log_.warn("the program works by itself, but once its kernels had been launched again, " +
              failure_when_disturbed_ +
              "; they may keep state that is not restored, and their rows may be unsound");
  }
  if (launched_.empty() && !program.in_graphs().empty())
    fail("{}: it launches its kernels only from graphs; sweep them without @run", request_.subject);
  if (launched_.empty())
    fail("{}: it ended without launching a kernel; its arguments go after --", request_.subject);
  for (const std::string& entry : request_.kernel.entries) {
    const auto has_the_name = [&](const KernelSearch& each) {
      return is_named(each.kernel(), entry);
    };
    if (entry != "all" && std::ranges::none_of(searches_, has_the_name))
      fail_usage("@entry {}: the program does not launch it, only {}", entry,
                 join(launched_, ", "));
  }
  if (searches_.empty())
    fail("{}: it launches only a library's kernels; name one with @entry", request_.subject);
}

void ProgramSweep::run_other_build(const Changes& changes, const Build& build, double seconds) {
  std::map<KernelSearch*, Candidate*> waiting;
  for (KernelSearch& search : searches_) {
    const auto candidate = std::ranges::find(search.candidates(), changes, &Candidate::changes);
    if (candidate != search.candidates().end()) waiting[&search] = &*candidate;
  }
  std::string why_not = "it does not compile: " + build.error;
  if (build.error.empty()) {
    RunningProgram program(invocation_of(build.executable), limits_);
    KernelSearch* search = nullptr;
    try {
      // It is stopped as soon as it can be, before it writes any files of its own.
      for (std::optional<Sighting> sighting; !waiting.empty() && (sighting = program.next());) {
        const Signature kernel = read_signature(sighting->symbol, sources_.all());
        // A template's arguments may be among what was changed.
        search = search_for(kernel);
        for (const auto& [each, candidate] : waiting) {
          if (search == nullptr && is_named(each->kernel(), kernel.without_template_arguments()))
            search = each;
        }
        if (!waiting.contains(search)) continue;
        Candidate& candidate = *waiting[search];
        std::tie(candidate.executable, candidate.symbol) =
            std::tie(build.executable, sighting->symbol);
        search->examine(program, sighting->geometry, candidate, seconds);
        waiting.erase(search);
      }
      why_not = program.failure().empty() ? "the program does not launch it"
                                          : "the program fails: " + program.failure();
    } catch (const Lost& loss) {
      if (auto lost = waiting.extract(search)) search->give_up(*lost.mapped(), loss.why);
      why_not = fmt::format("an earlier kernel fails: {}", loss.why);
    }
  }
  for (const auto& [search, candidate] : waiting) search->give_up(*candidate, why_not);
}

void ProgramSweep::run_other_builds() {
  std::vector<Changes> variants;
  for (KernelSearch& search : searches_) {
    for (const Candidate& candidate : search.candidates()) {
      if (candidate.changes && std::ranges::count(variants, *candidate.changes) == 0)
        variants.push_back(*candidate.changes);
    }
  }
  request_.show_status(fmt::format("building {}", counted(variants.size(), "variant")));
  const std::vector<Build> builds = builder_.build(variants);
  for (std::size_t k = 0; k < builds.size(); ++k) {
    request_.show_status(fmt::format("running variant {} of {}", k + 1, builds.size()));
    run_other_build(variants[k], builds[k],
                    request_.max_seconds / static_cast<double>(builds.size()));
  }
}

void ProgramSweep::sanitize(const Sanitizer& sanitizer) {
  std::vector<Sanitizer::Job> jobs;
  for (KernelSearch& search : searches_) {
    for (Candidate& candidate : search.candidates()) {
      if (!candidate.row.time) continue;
      const auto& [grid, block, shared_bytes, told_in] = candidate.geometry;
      jobs.push_back({&candidate.row, invocation_of(candidate.executable), candidate.symbol});
      jobs.back().launcher.variables.push_back(fmt::format(
          "{}={} {} {} {} {} {} {} {} {}", agent::once_variable, grid[0], grid[1], grid[2],
          block[0], block[1], block[2], shared_bytes, told_in, candidate.symbol));
    }
  }
  sanitizer.check(jobs, request_);
}

void ProgramSweep::run(const gpu::Properties& device, SweepReport& report) {
  const std::optional<Sanitizer> sanitizer =
      request_.kernel.sanitize ? std::optional(Sanitizer(nvcc_)) : std::nullopt;
  const SearchContext context{request_, options_.verify.value_or(true), device, sources_,
                              combinations_};
  while (!run_as_it_is(context, report)) {
  }
  run_other_builds();
  if (sanitizer) sanitize(*sanitizer);
  for (KernelSearch& search : searches_)
    std::ranges::move(search.rows(), std::back_inserter(report.rows));
  if (report.rows.empty()) fail("{}", report.error);
}

}  // namespace cudakit::lab
