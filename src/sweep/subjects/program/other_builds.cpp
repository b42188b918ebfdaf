#include "sweep/subjects/program/other_builds.hpp"

#include "base/text/phrase.hpp"
#include "base/text/text.hpp"

namespace cudakit::sweep {
namespace {

/// What the kernels that have no row for a build gain in it, where they show a change.
std::map<std::string, double> gains_in(const Profile& rebuilt, const Profile& own) {
  std::map<std::string, double> gains;
  for (const KernelProfile& kernel : own.kernels) {
    const KernelProfile* other = rebuilt.counterpart_of(kernel, own);
    const KernelProfile none{"", {}};
    const KernelProfile& now = other != nullptr ? *other : none;
    const bool is_timed =
        kernel.nanoseconds > 0 && (other != nullptr ? now.nanoseconds : rebuilt.nanoseconds) > 0;
    const bool is_alike = std::tie(now.first_shape, now.launches, now.signature.whole) ==
                          std::tie(kernel.first_shape, kernel.launches, kernel.signature.whole);
    if (!is_timed || (is_alike && !own.differs_in_time(kernel, now))) continue;
    gains[kernel.label] =
        (static_cast<double>(kernel.nanoseconds) - static_cast<double>(now.nanoseconds)) /
        static_cast<double>(own.nanoseconds);
  }
  return gains;
}

agent::WantedLaunch like_launch_of(const KernelSearch& search, const KernelProfile& other) {
  const bool is_alike = other.launches == search.kernel().launches || other.nanoseconds == 0;
  return is_alike ? agent::WantedLaunch{other.symbol, search.skipped()} : other.heaviest();
}

void examine_build(const Changes& changes, double seconds, std::list<KernelSearch>& searches,
                   Program& program, ProgramRuns& runs) {
  struct Waiting {
    KernelSearch* search;
    Candidate* candidate;
    const KernelProfile* kernel;
  };
  const Variant& variant = runs.variant(changes);
  std::list<Waiting> waiting;
  std::vector<agent::WantedLaunch> wanted;
  for (KernelSearch& search : searches) {
    const auto candidate = std::ranges::find(search.candidates(), changes, &Candidate::changes);
    if (candidate == search.candidates().end()) continue;
    const KernelProfile* kernel = variant.profile.counterpart_of(search.kernel(), runs.own());
    if (variant.output.difference) candidate->row.checked_by = CheckedBy::output;
    if (!variant.fault.empty() || kernel == nullptr) {
      search.give_up(candidate->row,
                     variant.fault.empty() ? "the program does not launch it" : variant.fault);
      continue;
    }
    candidate->other_gains = gains_in(variant.profile, runs.own());
    candidate->other_gains.erase(search.kernel().label);
    waiting.push_back({&search, &*candidate, kernel});
    wanted.push_back(like_launch_of(search, *kernel));
  }
  if (waiting.empty()) return;
  const auto run = runs.hold(program.build(changes), wanted);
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

void sanitize_row(const SearchContext& context, ProgramRuns& runs, const Sanitizer& sanitizer,
                  KernelSearch& search, Candidate& candidate) {
  const Changes changes = candidate.changes.value_or(
      with_constants(context.combinations[0].settings, candidate.constants));
  const bool has_a_build = candidate.changes || !candidate.constants.empty();
  const KernelProfile* kernel =
      has_a_build ? runs.variant(changes).profile.counterpart_of(search.kernel(), runs.own())
                  : &search.kernel();
  // Fewer blocks do no harm, but more could overrun for no fault of the block's.
  const auto fits = [&](const Sides& grid) {
    return count_of(grid) <= count_of(candidate.shape.grid);
  };
  if (kernel == nullptr || std::ranges::none_of(kernel->grids_with(candidate.shape.block), fits)) {
    return candidate.row.reject(RowStatus::invalid,
                                phrase("compute-sanitizer could not check it: no build of the "
                                       "program has this launch (see @build)"));
  }
  sanitizer.check(candidate.row, runs.unwatched(changes), kernel->symbol,
                  [](const Invocation& invocation, const TimeLimits& limits) {
                    return WatchedRun(invocation, {}, limits).finish();
                  });
}

}  // namespace

void examine_other_builds(const SearchContext& context, std::list<KernelSearch>& searches,
                          Program& program, ProgramRuns& runs) {
  std::vector<Changes> variants;
  for (KernelSearch& search : searches) {
    for (const Candidate& candidate : search.candidates()) {
      if (candidate.changes && std::ranges::count(variants, *candidate.changes) == 0)
        variants.push_back(*candidate.changes);
    }
    if (std::ranges::any_of(search.candidates(),
                            [](const Candidate& each) { return each.changes.has_value(); }))
      search.set_fed_bytes(runs.find_what_is_fed(search));
  }
  context.request.show_status("building " + counted(variants.size(), "variant"));
  program.build_ahead(variants);
  for (std::size_t k = 0; k < variants.size(); ++k) {
    context.request.show_status(fmt::format("running variant {} of {}", k + 1, variants.size()));
    examine_build(variants[k], context.request.max_seconds / static_cast<double>(variants.size()),
                  searches, program, runs);
  }
}

void sanitize_builds(const SearchContext& context, std::list<KernelSearch>& searches,
                     ProgramRuns& runs, const Sanitizer& sanitizer) {
  for (KernelSearch& search : searches) {
    context.request.show_status("sanitizing " + search.kernel().label);
    for (Candidate& candidate : search.candidates()) {
      if (candidate.row.time) sanitize_row(context, runs, sanitizer, search, candidate);
    }
  }
}

}  // namespace cudakit::sweep
