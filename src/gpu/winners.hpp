// The blocks that `sweep --save` has kept, for `--block auto`.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "gpu/geometry.hpp"

namespace cudakit::gpu {

/// By GPU, operation, kernel, type and size class, joined with tabs.
using Winners = std::map<std::string, Block>;

std::string winner_key(std::string_view gpu_name, const Rung& rung, const Problem& problem);

/// A reduction that has no winner of its own takes the sum's.
std::optional<Block> find_winner(const Winners& winners, std::string_view gpu_name,
                                 const Rung& rung, Problem problem);

struct WinnersFile {
  Winners winners{};
  std::string fault{};  ///< If it could be read only in part, or not at all.
  bool is_newer = false;
};

/// Never fails. A missing file has no winners and no fault.
WinnersFile load_winners(const std::string& path);

/// Adds to the file, under a lock that other processes respect. A damaged one is first copied to
/// PATH.damaged, and its fault returned.
std::string save_winners(const std::string& path, const Winners& winners);

}  // namespace cudakit::gpu
