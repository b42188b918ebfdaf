// What a kernel's text says about how its results may rightly differ.
#pragma once

#include "sweep/source/tokens.hpp"

namespace cudakit::sweep {

struct KernelTraits {
  bool has_atomics = false;  ///< Its rounding may differ from run to run.
  bool may_pick = false;  ///< It adds no data up, so a block's value may be its least or greatest.
  bool has_barrier = false;  ///< Its warps wait for each other somewhere.
};

/// `helpers` are the device functions that it may call.
KernelTraits traits_of(TokenRange body, TokenRange helpers);

}  // namespace cudakit::sweep
