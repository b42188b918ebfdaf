// What a kernel's text says about how its results may rightly differ.
#pragma once

#include "lab/source/tokens.hpp"

namespace cudakit::lab {

struct Habits {
  bool has_atomics = false;  ///< Its rounding may differ from run to run.
  bool may_pick = false;  ///< It adds no data up, so a block's value may be its least or greatest.
};

/// `helpers` are the device functions that it may call.
Habits habits_of(TokenRange body, TokenRange helpers);

}  // namespace cudakit::lab
