#pragma once

#include "codec/png/deflate_stage.hpp"
#include "codec/png/filter_stage.hpp"
#include "codec/png/inflate_stage.hpp"
#include "codec/png/unfilter_stage.hpp"
#include "codec/stages.hpp"

namespace cudakit::png {

using Stages =
    kernels::StageList<InflateStage, UnfilterStage, FilterStage, DeflateStage, PackStage>;

}  // namespace cudakit::png
