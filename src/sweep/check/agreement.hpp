// Verdicts where nothing says what is right, from which rows gave the same result.
#pragma once

#include <span>

#include "sweep/sweep.hpp"

namespace cudakit::sweep {

/// What one row gave.
struct Vote {
  Row* row;
  std::size_t result;     ///< The same for rows that agree.
  std::string differs{};  ///< An element in which it differs from some other result: "out[3]".
};

struct Judgement {
  CheckedBy checked_by = CheckedBy::nothing;
  std::string fault{};  ///< Empty unless the row cannot be trusted.
  std::string warning{};
};

/// One for each vote. A kernel with the same macros must give the same whatever its block, and what
/// most rows give is taken for right. With no such result, none is. Other kernels or macros may
/// rightly give something else, but count in favour of what they agree with.
std::vector<Judgement> judge_by_agreement(std::span<const Vote> votes);

}  // namespace cudakit::sweep
