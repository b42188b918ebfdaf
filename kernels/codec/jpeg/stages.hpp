#pragma once

#include "codec/jpeg/colour_stage.hpp"
#include "codec/jpeg/decode_stage.hpp"
#include "codec/jpeg/encode_stages.hpp"
#include "codec/jpeg/forward_stage.hpp"
#include "codec/jpeg/inverse_stage.hpp"
#include "codec/jpeg/progressive_decode_stage.hpp"
#include "codec/jpeg/progressive_symbols.hpp"
#include "codec/jpeg/stuffing_stages.hpp"
#include "codec/jpeg/table_stages.hpp"

namespace cudakit::jpeg {

using Stages =
    kernels::StageList<UnstuffStage, DecodeStage, JoinStage, WritePartStage, SumDcStage,
                       ProgressiveDecodeStage, InverseStage, ColourStage, ForwardStage<true>,
                       ForwardStage<false>, EndingsStage, CountStage<SequentialCoding>,
                       CountStage<ProgressiveCoding>, CodesStage, MeasureStage<SequentialCoding>,
                       MeasureStage<ProgressiveCoding>, PlaceStage, WriteStage<SequentialCoding>,
                       WriteStage<ProgressiveCoding>, StuffStage>;

}  // namespace cudakit::jpeg
