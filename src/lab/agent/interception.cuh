// Inside a user's program: which of its launches are held up.
#pragma once

#include <link.h>

#include <cstdio>
#include <ctime>

#include "lab/agent/allocations.cuh"
#include "lab/agent/held_launch.cuh"

namespace cudakit::lab::agent {

/// Where the executable was put is taken off.
inline std::uint64_t as_in_the_file(const void* address) {
  std::uint64_t base = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* first, size_t, void* into) {
        *static_cast<std::uint64_t*>(into) = first->dlpi_addr;
        return 1;
      },
      &base);
  return address != nullptr ? reinterpret_cast<std::uint64_t>(address) - base : 0;
}

inline std::uint64_t milliseconds_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<std::uint64_t>(now.tv_sec * 1000 + now.tv_nsec / 1'000'000);
}

inline void tell(News news, const Geometry& geometry, const void* site, const char* symbol) {
  const Notice notice{news, geometry, as_in_the_file(site), strlen(symbol)};
  send_all(state().socket, &notice, sizeof notice);
  send_all(state().socket, symbol, notice.symbol_bytes);
  state().last_news = milliseconds_now();
}

inline void launch_once_if_named(const Launch& launch, const char* symbol) {
  Geometry geometry{};
  char* rest = const_cast<char*>(state().once);
  for (std::uint64_t* sides : {geometry.grid, geometry.block}) {
    for (int k = 0; k < 3; ++k) sides[k] = strtoull(rest, &rest, 10);
  }
  geometry.shared_bytes = strtoull(rest, &rest, 10);
  geometry.told_in = strtoull(rest, &rest, 10);
  if (strcmp(rest + 1, symbol) != 0) return;
  cudaDeviceSynchronize();
  allow_shared(launch.kernel, geometry.shared_bytes);
  launch(geometry, nullptr);
  cudaDeviceSynchronize();
  printf("\n%s\n", launched_once);
  exit(0);
}

inline bool is_being_captured(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (cudaStreamIsCapturing(stream, &status) != cudaErrorStreamCaptureImplicit)
    return status != cudaStreamCaptureStatusNone;
  cudaGetLastError();
  return true;
}

inline void consider(const Launch& launch, const Geometry& geometry, cudaStream_t stream,
                     const void* site) {
  const auto found = state().kernels.find(launch.kernel);
  if (found == state().kernels.end()) return;
  Kernel& kernel = found->second;
  if (state().once != nullptr) {
    if (!is_being_captured(stream)) launch_once_if_named(launch, kernel.symbol);
  } else if (kernel.was_held || state().socket < 0) {
    constexpr std::uint64_t between_news_ms = 200;
    if (state().socket >= 0 && milliseconds_now() - state().last_news > between_news_ms)
      tell(News::busy, geometry, nullptr, "");
  } else if (is_being_captured(stream)) {
    if (!kernel.was_in_graph) tell(News::in_graph, geometry, site, kernel.symbol);
    kernel.was_in_graph = true;
  } else {
    kernel.was_held = true;
    tell(News::held, geometry, site, kernel.symbol);
    HeldLaunch(state().socket, launch, geometry.shared_bytes, list_regions).serve();
  }
}

enum class Default { legacy, per_thread };

inline cudaError_t intercept(const Launch& launch, dim3 grid, dim3 block, size_t shared,
                             cudaStream_t stream, Default zero_means = Default::legacy) {
  const void* site = launch_site;
  launch_site = nullptr;
  if (!is_agent_at_work) {
    const Lock lock;
    is_agent_at_work = true;
    consider(launch, {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared, 0},
             stream == nullptr && zero_means == Default::per_thread ? cudaStreamPerThread : stream,
             site);
    is_agent_at_work = false;
  }
  return launch.make(launch, grid, block, shared, stream);
}

#define LAUNCH_PARAMETERS \
  const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream

/// `kernel` is what that function knows it by, and `function` what the rest of the runtime does.
template <cudaError_t (*Real)(LAUNCH_PARAMETERS)>
cudaError_t intercept_plain(const void* function, Default zero_means, LAUNCH_PARAMETERS) {
  const Launch launch{
      function, arguments, kernel,
      [](const Launch& held, dim3 across, dim3 each, size_t bytes, cudaStream_t on) {
        return Real(held.extra, across, each, held.arguments, bytes, on);
      }};
  return intercept(launch, grid, block, shared, stream, zero_means);
}

template <cudaError_t (*Real)(const cudaLaunchConfig_t*, const void*, void**)>
cudaError_t intercept_configured(Default zero_means, const cudaLaunchConfig_t* config,
                                 const void* kernel, void** arguments) {
  if (config == nullptr) return Real(config, kernel, arguments);
  const Launch launch{
      kernel, arguments, config,
      [](const Launch& held, dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
        cudaLaunchConfig_t changed = *static_cast<const cudaLaunchConfig_t*>(held.extra);
        changed.gridDim = grid;
        changed.blockDim = block;
        changed.dynamicSmemBytes = shared;
        changed.stream = stream;
        return Real(&changed, held.kernel, held.arguments);
      }};
  return intercept(launch, config->gridDim, config->blockDim, config->dynamicSmemBytes,
                   config->stream, zero_means);
}

inline const void* kernel_of(const void* handle) {
  const Lock lock;
  return state().kernel_of_handle[handle];
}

}  // namespace cudakit::lab::agent
