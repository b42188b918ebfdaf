// What the agent learns of a program from CUPTI's callbacks.
#pragma once

#include <cupti.h>

#include "sweep/agent/agent.hpp"

namespace cudakit::sweep::agent {

/// The CUPTI that was loaded.
inline void* cupti_library = nullptr;

#define CUPTI(name) reinterpret_cast<decltype(&(name))>(dlsym(cupti_library, #name))
#define CALL_OF(name) CUPTI_DRIVER_TRACE_CBID_##name

/// A call of the driver, on its way in or out.
struct DriverCall {
  CUpti_CallbackId id;
  const CUpti_CallbackData& data;

  [[nodiscard]] bool is_entering() const { return data.callbackSite == CUPTI_API_ENTER; }
  [[nodiscard]] bool has_succeeded() const {
    return !is_entering() &&
           *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS;
  }
  /// A function's per-thread twin has the same.
  template <class Parameters>
  [[nodiscard]] Parameters& parameters() const {
    return *static_cast<Parameters*>(const_cast<void*>(data.functionParams));
  }
  /// To a per-thread twin, a null stream means another.
  [[nodiscard]] CUstream stream(CUstream given) const {
    const bool is_twin = std::string_view(data.functionName).ends_with("_ptsz");
    return given == nullptr && is_twin ? CU_STREAM_PER_THREAD : given;
  }
};

inline bool is_being_captured(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return DRIVER(cuStreamIsCapturing)(stream, &status) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

// allocations.cpp

void follow_allocation(const DriverCall& call, const Plan& plan);
void note_variables(std::string_view cubin);
void forget_context(CUcontext context);
/// What a kernel of that module could change.
std::vector<Region> list_regions(CUmodule module);
/// Sends cudakit the managed memory that the program has not freed.
void send_managed_memory();

// copies.cpp

/// Sends cudakit what the call has copied to the host, if anything.
void follow_copy(const DriverCall& call);

// activity.cpp

/// From now on, the kernels' times are sent as CUPTI delivers them.
CUptiResult start_profile();
/// The launch in the call with that id has so many of its kernel's before it. CUPTI delivers
/// records in any order, so they cannot be counted as they come.
void number_launch(std::uint32_t correlation_id, std::uint64_t skipped);

}  // namespace cudakit::sweep::agent
