#include "sweep/subjects/program/whole_program.hpp"

#include "base/text/phrase.hpp"
#include "base/text/text.hpp"
#include "sweep/source/patch.hpp"

namespace cudakit::sweep {
namespace {

/// A kernel may be launched in several places, of which a change reaches one.
double reach_of(KernelSearch& search, const KernelProfile& rebuilt, const Sides& block) {
  const Sides& own = search.candidates().front().shape.block;
  double unchanged = 0;
  for (const auto& [shape, by_time] : rebuilt.tallies) {
    const bool is_as_before = search.kernel().tallies.contains(shape) && shape.block != block;
    for (const auto& [bits, tally] : by_time)
      unchanged += is_as_before ? static_cast<double>(tally.nanoseconds) : 0;
  }
  const auto all = static_cast<double>(search.kernel().nanoseconds);
  return own == block || all == 0 ? 1 : std::max(1 - unchanged / all, 0.0);
}

class WholeProgram {
 public:
  WholeProgram(const SearchContext& context, ProgramRuns& runs) : context_(context), runs_(runs) {}

  /// Nothing if the source has no number that gives its block.
  [[nodiscard]] std::optional<Changes> changes_for(const Recommendation& recommendation) const {
    const Candidate& lead = recommendation.lead();
    if (lead.changes || lead.constants.empty()) return lead.changes;
    return with_constants(given(), lead.constants);
  }

  /// False if a build with it has shown something that may change the advice.
  bool holds(const Recommendation& recommendation) {
    const std::optional<Changes> changes = changes_for(recommendation);
    if (!changes || !context_.verifying) return true;
    const Variant& variant = runs_.variant(*changes);
    Candidate& lead = recommendation.lead();
    KernelSearch& search = *recommendation.members[0].search;
    const KernelProfile* kernel = variant.profile.counterpart_of(search.kernel(), runs_.own());
    const bool has_the_block = kernel != nullptr && !kernel->grids_with(lead.shape.block).empty();
    std::string fault = variant.fault;
    // A row that was not built for this was right only for the problem as it is.
    if (fault.empty() && !lead.changes && variant.output.has_other_sizes &&
        search.partial_results().empty())
      fault = "the program's results have another size, and so has its problem";
    if (fault.empty() && !has_the_block) fault = "the block is another";
    // Where more than the constant has to change, the advice says so.
    lead.needs_another_grid = has_the_block && !gives_its_launches(variant, recommendation);
    const bool has_other_totals = !search.partial_results().empty() &&
                                  lead.shape.grid != search.candidates().front().shape.grid;
    if (lead.needs_another_grid || (has_the_block && has_other_totals && !fault.empty()))
      return true;
    if (fault.empty()) {
      const double reach =
          lead.origin().comparable_ms ? 1 : reach_of(search, *kernel, lead.shape.block);
      return std::exchange(lead.reach, reach) == reach;
    }
    search.give_up(lead.row, fmt::format("on setting {}, {}", lead.origin().change, fault));
    lead.origin().speedup.reset();
    return false;
  }

  /// With each recommendation that works together with the better ones.
  void write_patch(const std::vector<Recommendation>& recommendations, SweepReport& report) {
    std::vector<Recommendation> taken;
    for (const Recommendation& recommendation : recommendations) {
      taken.push_back(recommendation);
      if (!works(taken)) taken.pop_back();
    }
    const std::string& path = context_.request.kernel.patch_path;
    if (taken.empty()) {
      return report.advice.push_back(fmt::format("{} is empty: {}.", path,
                                                 recommendations.empty()
                                                     ? "nothing is to change"
                                                     : "no constant alone makes these changes"));
    }
    const Changes changes = edits_for(taken);
    const Patch patch = make_patch(context_.sources, changes);
    const std::optional<double> measured = runs_.measure_speedup(changes);
    if (measured) report.program_speedup = measured;
    if (measured && *measured < 1) {
      return report.advice.push_back(fmt::format(
          "{} is empty: with those changes the whole program was only {:.2f}x as fast on the GPU.",
          path, *measured));
    }
    report.patch = patch.diff;
    report.advice.push_back(fmt::format(
        "{} has {} of the advice{}. The program was built and run with it{}.", path,
        taken.size() == recommendations.size() ? "all" : "only a part",
        patch.folder == "." ? "" : ", to apply in " + patch.folder,
        measured ? fmt::format(", and was {:.2f}x as fast on the GPU", *measured) : ""));
  }

 private:
  [[nodiscard]] const std::vector<Setting>& given() const {
    return context_.combinations[0].settings;
  }

  [[nodiscard]] bool gives_its_launches(const Variant& variant,
                                        const Recommendation& recommendation) const {
    return std::ranges::all_of(recommendation.members, [&](const Recommendation::Member& member) {
      if (member.candidate == nullptr) return true;
      const KernelProfile* kernel =
          variant.profile.counterpart_of(member.search->kernel(), runs_.own());
      const LaunchShape& shape = member.candidate->shape;
      return kernel != nullptr &&
             std::ranges::count(kernel->grids_with(shape.block), shape.grid) > 0;
    });
  }

  /// Just what the patch has, so that what is built is what the user will build.
  [[nodiscard]] Changes edits_for(const std::vector<Recommendation>& recommendations) const {
    Changes all{given()};
    for (const Recommendation& recommendation : recommendations) {
      const Changes one = changes_for(recommendation).value_or(Changes{given()});
      all.edits.merge(as_edits(context_.sources, one, given()).edits);
      std::erase_if(all.macros, [&](const Setting& macro) {
        return std::ranges::count(one.macros, macro) == 0;
      });
    }
    return all;
  }

  bool works(const std::vector<Recommendation>& recommendations) {
    const std::optional<Changes> last = changes_for(recommendations.back());
    if (!last || as_edits(context_.sources, *last, given()).edits.empty()) return false;
    const Variant& variant = runs_.variant(edits_for(recommendations));
    return variant.fault.empty() && std::ranges::all_of(recommendations, [&](const auto& each) {
             return gives_its_launches(variant, each);
           });
  }

  const SearchContext& context_;
  ProgramRuns& runs_;
};

}  // namespace

void answer_for_the_program(const SearchContext& context, std::list<KernelSearch>& searches,
                            Program& program, ProgramRuns& runs, SweepReport& report) {
  context.request.show_status("trying the advice on the whole program");
  WholeProgram whole(context, runs);
  std::vector<Recommendation> recommendations;
  do {
    recommendations = recommend(searches);
    std::vector<Changes> variants;
    for (const Recommendation& each : recommendations) {
      if (const auto changes = whole.changes_for(each); changes && context.verifying)
        variants.push_back(*changes);
    }
    program.build_ahead(variants);
  } while (
      !std::ranges::all_of(recommendations, [&](const auto& each) { return whole.holds(each); }));

  report.advice = advise(recommendations, searches);
  double gain = 0;
  for (const Recommendation& each : recommendations) gain += each.gain;
  if (runs.own().nanoseconds > 0 && gain < 1) report.program_speedup = 1 / (1 - gain);
  if (report.program_speedup && !recommendations.empty() && runs.own().kernels.size() > 1) {
    report.advice.push_back(
        fmt::format("In all, that makes the program's {:.3g} ms on the GPU {:.2f}x as fast.",
                    static_cast<double>(runs.own().nanoseconds) / 1e6, *report.program_speedup));
  }
  if (!context.request.kernel.patch_path.empty()) whole.write_patch(recommendations, report);
}

}  // namespace cudakit::sweep
