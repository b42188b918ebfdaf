#pragma once

#include "codec/jpeg/decode_stage.hpp"
#include "codec/jpeg/encode_stages.hpp"
#include "codec/jpeg/forward_stage.hpp"
#include "codec/jpeg/histogram_stage.hpp"
#include "codec/jpeg/inverse_stage.hpp"
#include "codec/jpeg/stuffing_stages.hpp"
#include "codec/jpeg/table_stages.hpp"

namespace cudakit::jpeg {

using Stages =
    kernels::StageList<UnstuffStage, DecodeStage, InverseStage, HistogramStage, ForwardStage,
                       CountStage, CodesStage, MeasureStage, PlaceStage, WriteStage, StuffStage>;

}  // namespace cudakit::jpeg
