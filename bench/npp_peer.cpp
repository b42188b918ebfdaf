// NPP's two ways to brighten. Not every toolkit has NPP, so bench/run builds this into a shared
// library where it finds it, and bench_kernels loads that.
#if __has_include(<npp.h>)
#include <cuda_runtime_api.h>
#include <npp.h>

namespace {

NppStreamContext context_for(cudaStream_t stream) {
  static const cudaDeviceProp device = [] {
    cudaDeviceProp properties{};
    cudaGetDeviceProperties(&properties, 0);
    return properties;
  }();
  NppStreamContext context{};
  context.hStream = stream;
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  context.nStreamFlags = cudaStreamNonBlocking;
  return context;
}

}  // namespace

extern "C" int npp_multiply(const Npp8u* in, Npp8u* out, int side, int channels,
                            const Npp8u* /*table*/, cudaStream_t stream) {
  const Npp8u in_128ths[] = {154, 154, 154, 128};
  const auto multiply = channels == 3 ? nppiMulC_8u_C3RSfs_Ctx : nppiMulC_8u_C4RSfs_Ctx;
  return multiply(in, side * channels, in_128ths, out, side * channels, {side, side}, 7,
                  context_for(stream));
}

extern "C" int npp_look_up(const Npp8u* in, Npp8u* out, int side, int channels, const Npp8u* table,
                           cudaStream_t stream) {
  const Npp8u* tables[] = {table, table, table};
  const auto look_up = channels == 3 ? nppiLUTPalette_8u_C3R_Ctx : nppiLUTPalette_8u_AC4R_Ctx;
  return look_up(in, side * channels, out, side * channels, {side, side}, tables, 8,
                 context_for(stream));
}
#endif
