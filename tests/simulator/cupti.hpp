#pragma once

#include <cupti.h>

#include <functional>

namespace simulator {

/// Calls the subscriber before and after `work`, which reads the parameters as they then are.
CUresult traced(CUpti_CallbackId id, const char* name, void* parameters, const char* symbol,
                const std::function<CUresult()>& work);
void announce_module(const char* cubin, std::size_t bytes);
void record_kernel(CUpti_ActivityKernel9 record);

}  // namespace simulator
