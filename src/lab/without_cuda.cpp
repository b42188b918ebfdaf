// Never reached: with no CUDA there is no GPU, and a sweep stops before it opens a rig.
#include "lab/kernel/lone_launch.hpp"
#include "lab/rig.hpp"

namespace cudakit::lab {

std::unique_ptr<Rig> open_operation_rig(const gpu::Properties& /*device*/,
                                        const OperationPlan& /*plan*/, std::span<Row> /*rows*/,
                                        bool /*verifying*/, ThreadPool& /*pool*/) {
  throw Error(ErrorKind::gpu, gpu::query_driver().why_none);
}

std::unique_ptr<Rig> open_kernel_rig(const gpu::Properties& /*device*/, const FilePlan& /*plan*/,
                                     std::span<Row> /*rows*/, bool /*verifying*/,
                                     const LaunchWatch& /*watch*/) {
  throw Error(ErrorKind::gpu, gpu::query_driver().why_none);
}

void launch_once(const LoneLaunch& /*launch*/) {
  throw Error(ErrorKind::gpu, gpu::query_driver().why_none);
}

}  // namespace cudakit::lab
