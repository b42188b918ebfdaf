// The agent's shared library, which cudakit carries inside it and writes out for a sweep.
#pragma once

#include <ctime>

#include "base/buffer.hpp"
#include "base/files/child_process.hpp"
#include "base/files/temporaries.hpp"
#include "gpu/gpu.hpp"

namespace cudakit::sweep {

/// As gpu::find_gpu(), but from the driver alone, as the agent sees the GPU.
gpu::Properties find_device(int index);

struct AgentImage {
  Bytes bytes;
  bool has_cupti;  ///< It was built with CUPTI's headers, and so can watch a program.
};

AgentImage agent_image();

class AgentFile {
 public:
  explicit AgentFile(int gpu_index);

  /// A cudakit that does nothing but host the agent.
  [[nodiscard]] Invocation host() const;
  /// The program, with only the chosen GPU visible.
  [[nodiscard]] Invocation on_the_gpu(Invocation program) const;
  /// The same, with the agent in each of its processes.
  [[nodiscard]] Invocation injected_into(Invocation program, bool with_fixed_seeds) const;

 private:
  int gpu_index_;
  TemporaryFolder folder_;
  std::string path_;
  Descriptor file_;
  std::time_t start_ = std::time(nullptr);
};

/// All that such a cudakit does. `path` is the agent's.
void host_agent(const std::string& path);

/// Where CUPTI may be, the newest first. The program's own environment comes before the Toolkit.
std::vector<std::string> find_cupti(const std::string& executable);

}  // namespace cudakit::sweep
