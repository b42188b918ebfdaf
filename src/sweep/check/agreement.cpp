#include "sweep/check/agreement.hpp"

#include <algorithm>
#include <map>

#include "base/text/phrase.hpp"
#include "sweep/rows.hpp"

namespace cudakit::sweep {
namespace {

/// The rows of one kernel with one set of macros.
struct Series {
  const Vote* leader = nullptr;  ///< The first that gave its best supported result.
  const Vote* rival = nullptr;   ///< One that gave another, with as much support.
  std::string differs{};
};

}  // namespace

std::vector<Judgement> judge_by_agreement(std::span<const Vote> votes) {
  std::map<std::size_t, std::size_t> support;
  for (const Vote& vote : votes) ++support[vote.result];
  std::map<std::string, Series> all;
  for (const Vote& vote : votes) {
    Series& series = all[series_of(*vote.row)];
    if (series.differs.empty()) series.differs = vote.differs;
    if (series.leader == nullptr || support[vote.result] > support[series.leader->result]) {
      series = {&vote, nullptr, series.differs};
    } else if (vote.result != series.leader->result &&
               support[vote.result] == support[series.leader->result]) {
      series.rival = &vote;
    }
  }

  std::vector<Judgement> judgements;
  for (const Vote& vote : votes) {
    const Series& series = all[series_of(*vote.row)];
    const Series& first = all[series_of(*votes[0].row)];
    const std::string leader = format_extent(series.leader->row->launch.block);
    const std::string& place = vote.differs.empty() ? series.differs : vote.differs;
    Judgement& judgement = judgements.emplace_back();
    if (series.rival != nullptr) {
      judgement.fault = phrase(
          "{} differs between blocks {} and {}, and {}; say what is right with @reference or "
          "@expect",
          place, leader, format_extent(series.rival->row->launch.block),
          support[series.leader->result] == 1 ? "no two blocks agree" : "as many agree with each");
      continue;
    }
    if (support[series.leader->result] > 1) judgement.checked_by = CheckedBy::agreement;
    if (vote.result != series.leader->result) {
      judgement.fault =
          phrase("{} differs from what block {} gives (see @tolerance, @no_verify)", place, leader);
    } else if (first.rival == nullptr && vote.result != first.leader->result) {
      judgement.warning = phrase("its result is not that of {}; if it should be, give @reference",
                                 series_of(*votes[0].row));
    }
  }
  return judgements;
}

}  // namespace cudakit::sweep
