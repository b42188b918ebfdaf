#include "sweep/subjects/program/program_runs.hpp"

#include "base/text/phrase.hpp"

namespace cudakit::sweep {

ProgramRuns::ProgramRuns(const SearchContext& context, Program& program, Build own)
    : context_(context),
      program_(program),
      own_build_(std::move(own)),
      own_changes_{context.combinations[0].settings},
      agent_(context.device.index),
      cupti_paths_(find_cupti(own_build_.invocation.arguments[0])),
      has_variants_(context.request.kernel.run || context.combinations.size() > 1) {
  own_ = profile(own_build_, true);
}

std::unique_ptr<WatchedRun> ProgramRuns::start(const Build& build, agent::Plan plan,
                                               TimeLimits limits, Profile* seen) const {
  plan.cupti_paths = cupti_paths_;
  plan.wants_copies = plan.wants_copies && has_variants_ && context_.verifying;
  if (plan.wants_copies) seen->copies = std::make_unique<HostCopies>();
  // A program that had to be stopped is not waited for again, once it has shown all of its kernels.
  const std::size_t enough =
      plan.is_profile && own_.outcome.was_cut_short ? own_.kernels.size() : SIZE_MAX;
  const auto listen = [this, seen, enough](agent::Message notice, std::string payload) {
    if (seen != nullptr) seen->hear(notice, std::move(payload), context_.sources);
    return seen == nullptr || seen->kernels.size() < enough;
  };
  return std::make_unique<WatchedRun>(agent_.injected_into(build.invocation, has_variants_),
                                      std::move(plan), limits, listen);
}

Profile ProgramRuns::profile(const Build& build, bool wants_copies) const {
  Profile seen;
  seen.outcome = start(build, {.is_profile = true, .wants_copies = wants_copies},
                       TimeLimits(context_.request.kernel), &seen)
                     ->finish();
  return seen;
}

std::unique_ptr<WatchedRun> ProgramRuns::hold(const Build& build,
                                              std::vector<agent::WantedLaunch> wanted,
                                              Profile* seen) const {
  TimeLimits limits(context_.request.kernel);
  limits.repetition *= 2;  // The launch may be among the last of the profile.
  return start(build, {.wants_copies = seen != nullptr, .wanted = std::move(wanted)}, limits, seen);
}

Invocation ProgramRuns::unwatched(const Changes& changes) {
  return agent_.on_the_gpu(program_.build(changes).invocation);
}

void ProgramRuns::learn_of_outputs(const OutputRules& rules, const Profile* again) {
  rules_ = rules;
  if (own_.copies && again != nullptr && again->copies)
    own_.copies->study_noise(*again->copies, rules_);
}

std::uint64_t ProgramRuns::find_what_is_fed(const KernelSearch& search) {
  if (!own_.copies || own_.copies->is_empty() || !own_.is_whole()) return 0;
  Profile seen;
  const auto run = hold(own_build_, {{search.kernel().symbol, search.skipped()}}, &seen);
  try {
    const std::optional<agent::HeldKernel> held = run->next();
    if (!held) return 0;
    run->survey({});
    run->run(held->launch, 0);
    run->undo();
    run->finish();
  } catch (const Refused&) {
    return 0;
  } catch (const Lost&) {
    return 0;
  }
  return own_.copies->learn_what_is_fed(*seen.copies, rules_);
}

const Variant& ProgramRuns::variant(const Changes& changes) {
  const auto [entry, is_new] = variants_.try_emplace(changes);
  Variant& variant = entry->second;
  if (!is_new) return variant;
  const Build build = program_.build(changes);
  if (!build.error.empty()) {
    variant.fault = "it does not compile: " + build.error;
    return variant;
  }
  Profile& seen = variant.profile = profile(build, own_.is_whole());
  if (own_.outcome.failure.empty() && !seen.outcome.failure.empty()) {
    variant.fault = "the program fails: " + seen.outcome.failure;
  } else if (own_.copies && seen.copies && seen.is_whole()) {
    OutputRules rules = rules_;
    rules.adding_blocks = std::max(rules.adding_blocks, seen.adding_blocks());
    variant.output = own_.copies->judge(*seen.copies, rules);
    variant.fault = variant.output.difference.from("the program's own");
  }
  seen.copies.reset();
  if (!seen.is_whole() || !own_.is_whole()) {
    seen.nanoseconds = 0;
    for (KernelProfile& kernel : seen.kernels) kernel.nanoseconds = 0;
  }
  if (variant.fault.empty()) confirm_times(seen, changes);
  return variant;
}

// A kernel that is not swept may gain most from a change, as the serial stage of a scan does from
// larger tiles. Only the profiles show that, and one run of each is too little to rely on.
void ProgramRuns::confirm_times(Profile& seen, const Changes& changes) {
  const auto differs = [&](const KernelProfile& kernel) {
    const KernelProfile* other = seen.counterpart_of(kernel, own_);
    return other != nullptr && other->first_shape == kernel.first_shape &&
           own_.differs_in_time(kernel, *other);
  };
  if (own_.kernels.size() == 1 || std::ranges::none_of(own_.kernels, differs)) return;
  seen.keep_shorter_times(profile(program_.build(changes), false));
  if (!std::exchange(has_confirmed_own_times_, true))
    own_.keep_shorter_times(profile(program_.build(own_changes_), false));
}

std::optional<double> ProgramRuns::measure_speedup(const Changes& changes) {
  constexpr std::size_t most_runs = 5;
  if (variant(changes).profile.nanoseconds == 0 || own_.nanoseconds == 0) return std::nullopt;
  std::vector<double> before;
  std::vector<double> after;
  for (const Stopwatch watch;
       before.empty() ||
       (before.size() < most_runs && watch.milliseconds() < 2000 * context_.request.max_seconds);) {
    after.push_back(static_cast<double>(profile(program_.build(changes), false).nanoseconds));
    before.push_back(static_cast<double>(profile(own_build_, false).nanoseconds));
  }
  const double patched = summarise(after).median_ms;
  return patched > 0 ? std::optional(summarise(before).median_ms / patched) : std::nullopt;
}

void ProgramRuns::clean_up() {
  if (variants_.empty()) return;
  const Build build = program_.build(own_changes_);
  if (build.error.empty() && !own_.outcome.was_cut_short) static_cast<void>(profile(build, false));
}

}  // namespace cudakit::sweep
