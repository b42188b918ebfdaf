// With no CUDA there is no GPU, so a sweep stops at find_device().
#include "sweep/launch/agent_file.hpp"
#include "sweep/subjects/built_in/rig.hpp"

namespace cudakit::sweep {

gpu::Properties find_device(int index) {
  return gpu::find_gpu(index);
}

AgentImage agent_image() {
  throw Error(ErrorKind::gpu, gpu::query_driver().why_none);
}

std::unique_ptr<Rig> open_operation_rig(const gpu::Properties& /*device*/,
                                        const OperationPlan& /*plan*/, std::span<Row> /*rows*/,
                                        bool /*verifying*/, ThreadPool& /*pool*/) {
  throw Error(ErrorKind::gpu, gpu::query_driver().why_none);
}

}  // namespace cudakit::sweep
