// Inside a user's program: the memory that its kernels could change.
#pragma once

#include <cstring>

#include "lab/agent/state.cuh"

extern "C" char __cudaInitModule(void** module);  // NOLINT(bugprone-reserved-identifier)

namespace cudakit::lab::agent {

constexpr size_t guard_bytes = 4096;

/// memcheck must see the first byte too many.
inline size_t guard_for(size_t bytes) {
  const bool is_wanted = !is_agent_at_work && state().once == nullptr;
  return is_wanted && bytes > 0 && bytes + guard_bytes > bytes ? guard_bytes : 0;
}

inline cudaError_t note(cudaError_t error, const void* memory, size_t bytes, size_t guard = 0) {
  const Lock lock;
  if (error != cudaSuccess || is_agent_at_work || bytes == 0) return error;
  state().turn_of[memory] = ++state().turns;
  state().allocations[state().turns] = {reinterpret_cast<std::uint64_t>(memory), bytes, guard, ""};
  return error;
}

template <class Allocate>
cudaError_t allocate_guarded(void** memory, size_t bytes, const Allocate& allocate) {
  const size_t guard = guard_for(bytes);
  const cudaError_t error = allocate(bytes + guard);
  return note(error, error == cudaSuccess ? *memory : nullptr, bytes, guard);
}

inline void forget(const void* memory) {
  const Lock lock;
  state().allocations.erase(state().turn_of[memory]);
  state().turn_of.erase(memory);
}

inline std::vector<Region> list_regions() {
  std::vector<Region> regions;
  for (const Variable& variable : state().variables) {
    void* address = nullptr;
    if (variable.managed_in != nullptr) {
      __cudaInitModule(variable.managed_in);
      address = *static_cast<void* const*>(variable.on_host);
    } else if (cudaGetSymbolAddress(&address, variable.on_host) != cudaSuccess) {
      continue;  // The compiler found it unused.
    }
    Region region{reinterpret_cast<std::uint64_t>(address), variable.bytes, 0, ""};
    strncpy(region.name, variable.name, sizeof region.name - 1);
    if (address != nullptr) regions.push_back(region);
  }
  // Registered and write-combined memory have another address there, and another GPU's has none.
  for (auto [turn, region] : state().allocations) {
    cudaPointerAttributes on_this_gpu{};
    cudaPointerGetAttributes(&on_this_gpu, reinterpret_cast<void*>(region.address));
    region.address = reinterpret_cast<std::uint64_t>(on_this_gpu.devicePointer);
    if (region.address != 0) regions.push_back(region);
  }
  cudaGetLastError();
  return regions;
}

}  // namespace cudakit::lab::agent
