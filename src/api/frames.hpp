// brighten-image from stdin to stdout, where a film can pass a frame at a time.
#pragma once

#include "api/run.hpp"
#include "image/batch/plan.hpp"
#include "image/batch/rule.hpp"

namespace cudakit {

/// The plan has stdin's one item, which then tells of the whole stream. The first frame that fails
/// ends the stream, after those before it have been written.
void brighten_frames(Run& run, const ImageFiles& request, const batch::Rule& rule,
                     Brightener& brightener, const batch::Plan& plan);

}  // namespace cudakit
