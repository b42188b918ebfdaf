#pragma once

#include "sweep/subjects/built_in/rig.hpp"

namespace cudakit::sweep {

/// For each size in turn: opens a rig, checks every row that is still ok, and then times those that
/// are.
void measure(std::vector<Row>& rows, const SweepRequest& request, std::uint64_t l2_bytes,
             const std::function<std::unique_ptr<Rig>(std::span<Row>)>& open_rig);

}  // namespace cudakit::sweep
