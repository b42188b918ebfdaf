// The data that a program brings back to the host, by which its other builds are judged.
#include "sweep/agent/cupti/watch.hpp"

namespace cudakit::sweep::agent {
namespace {

/// The driver does not know memory that is not pinned.
bool is_on_host(CUdeviceptr address) {
  unsigned type = 0;
  DRIVER(cuPointerGetAttribute)(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
  return type != CU_MEMORYTYPE_DEVICE;
}

bool is_on_host(CUmemorytype type, CUdeviceptr address) {
  return type == CU_MEMORYTYPE_HOST || (type == CU_MEMORYTYPE_UNIFIED && is_on_host(address));
}

/// Of a CUDA_MEMCPY2D or a CUDA_MEMCPY3D.
template <class Copy>
std::string gather_rows(const Copy& copy) {
  const char* first = copy.dstMemoryType == CU_MEMORYTYPE_HOST
                          ? static_cast<const char*>(copy.dstHost)
                          : reinterpret_cast<const char*>(copy.dstDevice);
  std::string rows;
  const auto add_plane = [&](std::size_t top) {
    for (std::size_t y = top; y < top + copy.Height; ++y)
      rows.append(first + y * copy.dstPitch + copy.dstXInBytes, copy.WidthInBytes);
  };
  if constexpr (requires { copy.Depth; }) {
    for (std::size_t z = 0; z < copy.Depth; ++z)
      add_plane((copy.dstZ + z) * copy.dstHeight + copy.dstY);
  } else {
    add_plane(copy.dstY);
  }
  return rows;
}

template <class Parameters>
void send_copy(const DriverCall& call) {
  const auto& given = call.parameters<Parameters>();
  const auto has_arrived = [&] {
    if constexpr (requires { given.hStream; }) {
      CUstream stream = call.stream(given.hStream);
      return !is_being_captured(stream) && DRIVER(cuStreamSynchronize)(stream) == CUDA_SUCCESS;
    }
    return true;
  };
  if constexpr (requires { given.pCopy; }) {
    const auto& copy = *given.pCopy;
    if (is_on_host(copy.dstMemoryType, copy.dstDevice) &&
        !is_on_host(copy.srcMemoryType, copy.srcDevice) && has_arrived())
      tell(Message::copy, gather_rows(copy));
  } else if constexpr (requires { given.dstHost; }) {
    if (is_on_host(reinterpret_cast<CUdeviceptr>(given.dstHost)) && has_arrived())
      tell(Message::copy, {static_cast<const char*>(given.dstHost), given.ByteCount});
  } else if (is_on_host(given.dst) && !is_on_host(given.src) && has_arrived()) {
    tell(Message::copy, {reinterpret_cast<const char*>(given.dst), given.ByteCount});
  }
}

}  // namespace

void follow_copy(const DriverCall& call) {
#define COPY(name, twin)                                      \
  case CUPTI_DRIVER_TRACE_CBID_##name:                        \
  case CUPTI_DRIVER_TRACE_CBID_##name##_##twin:               \
    if (call.has_succeeded()) send_copy<name##_params>(call); \
    return
  switch (call.id) {
    COPY(cuMemcpy, ptds);
    COPY(cuMemcpyAsync, ptsz);
    COPY(cuMemcpyDtoH_v2, ptds);
    COPY(cuMemcpyDtoHAsync_v2, ptsz);
    COPY(cuMemcpy2D_v2, ptds);
    COPY(cuMemcpy2DUnaligned_v2, ptds);
    COPY(cuMemcpy2DAsync_v2, ptsz);
    COPY(cuMemcpy3D_v2, ptds);
    COPY(cuMemcpy3DAsync_v2, ptsz);
    default: return;
  }
}

}  // namespace cudakit::sweep::agent
