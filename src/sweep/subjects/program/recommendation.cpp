#include "sweep/subjects/program/recommendation.hpp"

#include "base/text/phrase.hpp"
#include "base/text/text.hpp"
#include "sweep/rows.hpp"
#include "sweep/timing/ranking.hpp"

namespace cudakit::sweep {
namespace {

/// Of the program's time. Only profiles show what the kernels with no row gain, and less is noise.
constexpr double least_gain_elsewhere = 0.05;

Candidate& own_of(KernelSearch& search) {
  return search.candidates().front();
}

std::vector<Row> ranked_rows_of(KernelSearch& search) {
  SweepReport report;
  for (const Candidate& candidate : search.candidates()) report.rows.push_back(candidate.row);
  rank(report);
  return report.rows;
}

/// The share of the program's time that the row saves. One that was not measured still ranks.
double gain_of(const Row& row, double reach) {
  const FromProgram origin = row.program.value_or(FromProgram{});
  return reach * origin.share.value_or(1e-9) * (1 - 1 / origin.speedup.value_or(1));
}

/// However noisy the program's own row is, the ranking may have shown that it is behind.
bool ties_with_own(const Row& row, const Row& own) {
  return !row.time || !own.time ||
         std::fabs(median_of(own) / median_of(row) - 1) <=
             tie_margin(ranked_time_of(own.best || !row.best ? own : row), ranked_time_of(row));
}

/// The same as gain_of(), but rows that tie have the same, so that the advice does not follow the
/// noise.
double sure_gain_of(KernelSearch& search, const Candidate& candidate) {
  const Row& row = candidate.row;
  const std::vector<Row> rows = ranked_rows_of(search);
  const Row& ranked = *std::ranges::find_if(rows, [&](const Row& each) {
    return each.defines == row.defines && each.launch.block == row.launch.block;
  });
  if (ties_with_own(ranked, rows[0])) return 0;
  return gain_of(ranked.best ? *winner_of(rows) : row, candidate.reach);
}

/// What the change of `lead` does to all of the kernels. Nothing if it would break one, or might.
std::optional<Recommendation> spread(KernelSearch& leader, Candidate& lead,
                                     std::list<KernelSearch>& searches) {
  Recommendation all{{{&leader, &lead}}, gain_of(lead.row, lead.reach)};
  all.elsewhere = lead.other_gains;
  for (KernelSearch& search : searches) {
    std::vector<BlockConstant> shared = lead.constants;
    std::erase_if(shared, [&](const BlockConstant& each) {
      return std::ranges::count(search.site().constants, each) == 0;
    });
    const bool sets_macros = lead.row.defines != own_of(leader).row.defines;
    if (&search == &leader || (shared.empty() && !sets_macros)) continue;
    const auto found = std::ranges::find_if(search.candidates(), [&](const Candidate& each) {
      const auto is_same = [](const BlockConstant& a, const BlockConstant& b) {
        return a == b && a.value == b.value;
      };
      return each.row.defines == lead.row.defines && search.may_recommend(each.row) &&
             std::ranges::is_permutation(each.constants, shared, is_same);
    });
    const bool has_a_row = found != search.candidates().end();
    if (!has_a_row && lead.row.checked_by != CheckedBy::output) return std::nullopt;
    all.members.push_back({&search, has_a_row ? &*found : nullptr});
    if (has_a_row) all.gain += gain_of(found->row, found->reach);
    if (has_a_row) all.elsewhere.erase(found->row.launch.kernel);
  }
  for (const auto& [kernel, gain] : all.elsewhere) all.gain += gain;
  return all;
}

std::string name_and_place(KernelSearch& search) {
  const std::string& source = own_of(search).origin().source;
  return own_of(search).row.launch.kernel + (source.empty() ? "" : ", " + source);
}

/// What else goes with the row's block.
std::string consequences_of(KernelSearch& search, Candidate& candidate) {
  const Row& own = own_of(search).row;
  const Row& row = candidate.row;
  std::string text;
  if (candidate.needs_another_grid) {
    text +=
        fmt::format(" That alone does not give its grid: make the grid {} too, for the same work.",
                    format_extent(row.launch.grid));
  } else if (!candidate.changes && row.launch.grid != own.launch.grid) {
    text += fmt::format(" Its grid is {}.", format_extent(row.launch.grid));
  }
  if (candidate.reach < 0.95) {
    text += fmt::format(
        " That reaches {:.0f}% of the kernel's time; the rest is launched with other numbers.",
        100 * candidate.reach);
  }
  if (row.checked_by != CheckedBy::output && row.launch.grid != own.launch.grid &&
      !search.partial_results().empty()) {
    text +=
        fmt::format(" See that what reads {} takes {} values in place of {}.",
                    search.partial_results(), count_of(row.launch.grid), count_of(own.launch.grid));
  }
  if (!candidate.changes && candidate.constants.empty() &&
      row.launch.shared_bytes != own.launch.shared_bytes)
    text += fmt::format(" It has {} bytes of shared memory.", row.launch.shared_bytes.value_or(0));
  if (const std::size_t shapes = search.kernel().tallies.size();
      shapes > 1 && !candidate.changes && candidate.constants.empty()) {
    text += fmt::format(" It is also launched in {}, for which that block was not checked.",
                        counted(shapes - 1, "other shape"));
  }
  return text;
}

std::string describe(const Recommendation& recommendation) {
  KernelSearch& search = *recommendation.members[0].search;
  Candidate& lead = recommendation.lead();
  const Row& own = own_of(search).row;
  const bool sets_macros = lead.row.defines != own.defines;
  const std::string& change = lead.origin().change;
  std::string text;
  std::vector<std::string> effects;
  double rounding = 0;
  for (const auto& [each, candidate] : recommendation.members) {
    if (candidate == nullptr) continue;
    rounding = std::max(rounding, candidate->row.rounding);
    effects.push_back(fmt::format("{} {:.2f}x", candidate->row.launch.kernel,
                                  candidate->origin().speedup.value_or(1)));
  }
  if (recommendation.members.size() == 1) {
    text = fmt::format(
        "{}: {} is {:.2f}x as fast as your {}{}.{}{}", name_and_place(search),
        sets_macros ? lead.row.defines : "a block of " + format_extent(lead.row.launch.block),
        lead.origin().speedup.value_or(1),
        sets_macros ? own.defines : format_extent(own.launch.block),
        lead.row.checked_by == CheckedBy::nothing ? ", though nothing checked its result" : "",
        change.empty() ? "" : " Set " + change + ".", consequences_of(search, lead));
  } else {
    text = fmt::format("Set {}, which {} share. That makes {} as fast.",
                       sets_macros ? lead.row.defines : change,
                       counted(recommendation.members.size(), "kernel"), listed(effects));
    if (lead.needs_another_grid)
      text += " Their grids must be changed too, to those of these rows.";
  }
  for (const auto& [kernel, gain] : recommendation.elsewhere) {
    if (std::fabs(gain) < least_gain_elsewhere) continue;
    text += fmt::format(" In {}, it {} {:.0f}% of the program's time.", kernel,
                        gain > 0 ? "saves" : "adds", 100 * std::fabs(gain));
  }
  if (rounding == 0) return text;
  return fmt::format(
      "{} The results differ from yours by up to {:.1e} of their size, as another order of "
      "rounding can make them.",
      text, rounding);
}

std::string why_not_changed(KernelSearch& search) {
  const std::vector<Row> rows = ranked_rows_of(search);
  const Row& own = rows[0];
  const Row* winner = winner_of(rows);
  if (!own.time || winner == nullptr) return "";
  const std::string start = name_and_place(search) + ": ";
  const std::string block = format_extent(own.launch.block);
  if (rows.size() == 1) {
    return fmt::format("{}only your block of {} was timed{}.", start, block,
                       search.may_recommend(own) ? "" : ", since nothing could check another");
  }
  if (std::ranges::count(rows, RowStatus::ok, &Row::status) == 1) {
    if (std::ranges::any_of(search.candidates(), &Candidate::has_other_inputs)) {
      return fmt::format(
          "{}no other block could be checked, since the other builds give it other "
          "inputs. If those are random, give the program a fixed seed; if a constant sets both the "
          "block and the problem, give the block one of its own.",
          start);
    }
    std::string text =
        fmt::format("{}of the blocks tried, it is right only with your own {}.", start, block);
    if (search.kernel().signature.outline != nullptr || rows.back().defines != own.defines)
      return text;
    return phrase(
        "{} Its block seems to be compiled in, or to be a size of its data. To try other "
        "values, give @define NAME=V1,V2 and {{NAME}} in @build or in an argument.",
        text);
  }
  if (winner != &own && !search.may_recommend(*winner))
    return fmt::format("{}keep your block of {}; nothing could check the others.", start, block);
  if (winner == &own || ties_with_own(*winner, own))
    return fmt::format("{}keep your block of {}; no other is measurably faster.", start, block);
  return fmt::format(
      "{}keep your block of {}. {} is {:.2f}x as fast here, but the kernels that share its "
      "constants would lose as much, or not work.",
      start, block,
      winner->defines != own.defines ? winner->defines : format_extent(winner->launch.block),
      median_of(own) / median_of(*winner));
}

bool touches(const std::vector<Recommendation>& recommendations, const KernelSearch* search) {
  return std::ranges::any_of(recommendations, [&](const Recommendation& each) {
    return std::ranges::count(each.members, search, &Recommendation::Member::search) > 0;
  });
}

}  // namespace

std::vector<Recommendation> recommend(std::list<KernelSearch>& searches) {
  // The surest gain first. Of equal ones, the block that is nearest to the usual.
  std::multimap<std::tuple<double, double, double>, Recommendation> options;
  for (KernelSearch& search : searches) {
    for (Candidate& lead : search.candidates()) {
      if (&lead == &own_of(search) || !search.may_recommend(lead.row)) continue;
      const std::optional<Recommendation> option = spread(search, lead, searches);
      if (!option || option->gain <= 0) continue;
      double sure = 0;
      for (const auto& [each, candidate] : option->members)
        sure += candidate != nullptr ? sure_gain_of(*each, *candidate) : 0;
      const bool has_own_gain = sure > 0;
      for (const auto& [kernel, gain] : option->elsewhere) sure += gain;
      if (!has_own_gain && sure < least_gain_elsewhere) continue;
      options.emplace(std::tuple(-sure, lead.row.distance_from_usual(), -option->gain), *option);
    }
  }
  std::vector<Recommendation> chosen;
  for (const auto& [order, option] : options) {
    if (std::ranges::none_of(option.members,
                             [&](const auto& each) { return touches(chosen, each.search); }))
      chosen.push_back(option);
  }
  return chosen;
}

std::vector<std::string> advise(const std::vector<Recommendation>& recommendations,
                                std::list<KernelSearch>& searches) {
  std::vector<std::string> advice;
  std::ranges::transform(recommendations, std::back_inserter(advice), describe);
  for (KernelSearch& search : searches) {
    if (!touches(recommendations, &search)) advice.push_back(why_not_changed(search));
  }
  std::erase(advice, "");
  return advice;
}

}  // namespace cudakit::sweep
