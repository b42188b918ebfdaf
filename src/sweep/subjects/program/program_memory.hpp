// A program's memory at a launch that is held, with the names and types that its kernel gives it.
#pragma once

#include "sweep/check/launch_memory.hpp"
#include "sweep/source/signature.hpp"

namespace cudakit::sweep {

/// Has the agent keep a copy of it. A caching allocator hides many buffers in one allocation, so
/// with `cuts_at_arguments` each pointer that the kernel is given starts an array.
LaunchMemory survey_program(HeldLaunch& held, const Launch& own, const Signature& kernel,
                            bool cuts_at_arguments);

}  // namespace cudakit::sweep
