// Carries the operands through a device in chunks, several at once, in a fixed amount of memory.
#pragma once

#include <functional>

#include "array/operands.hpp"
#include "gpu/gpu.hpp"
#include "ops/jobs.hpp"

namespace cudakit {

struct StreamPlan {
  std::size_t chunk_elements = 1;
  unsigned lanes = 1;
  std::optional<HostMemory> host_memory{};  ///< On a GPU.
};

/// `outline` has the type that is computed in.
StreamPlan plan_stream(const Outline& outline, std::size_t operands, bool on_gpu, unsigned threads,
                       const Options& options);

/// One lane's memory, and the chunk that is in it.
struct Chunk {
  std::size_t lane = 0;
  std::uint64_t first = 0;
  std::size_t count = 0;
  std::vector<std::uint8_t*> operands{};  ///< In the type that is computed in.
  std::uint8_t* spare = nullptr;          ///< As large as an operand.
  Gaps gaps{};
  std::unique_ptr<VectorBackend> backend{};
  Report report{};  ///< The lane's own, so that it needs no lock.
};

struct ChunkSteps {
  std::function<void(Chunk&)> compute;    ///< On all lanes at once.
  std::function<void(Chunk&)> deliver{};  ///< In order, one at a time.
  bool reads_operands = true;
  bool converts = true;  ///< If not, each operand stays in its own type, which is no wider.
};

/// For one lane. `alone` is for a job of one chunk.
std::unique_ptr<VectorBackend> open_lane(const gpu::Gpu* gpu, bool alone);

/// With no `gpu`, each lane is a thread of the CPU. An empty job is one empty chunk. Returns how
/// many elements there were; the lanes' times go to `report` even after an error.
std::uint64_t stream_chunks(const Operands& operands, DType dtype, const StreamPlan& plan,
                            const gpu::Gpu* gpu, const ChunkSteps& steps, const Options& options,
                            Log& log, Report& report);

}  // namespace cudakit
