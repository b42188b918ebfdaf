// Where a program's time on the GPU goes, from CUPTI's record of each kernel that has run.
#include <cstdlib>
#include <map>
#include <mutex>

#include "sweep/agent/cupti/watch.hpp"

namespace cudakit::sweep::agent {
namespace {

/// CUPTI delivers only full buffers, and a program that is stopped loses the last.
constexpr std::size_t buffer_bytes = 1 << 14;

struct Pending {
  std::mutex mutex;
  std::map<std::uint32_t, std::uint64_t> skipped;  ///< By the call's id.
};

// CUPTI may deliver records while the program's destructors run, so this has none.
Pending& pending = *new Pending;

std::uint64_t take_number(std::uint32_t correlation_id) {
  const std::scoped_lock lock(pending.mutex);
  const auto found = pending.skipped.extract(correlation_id);
  return found ? found.mapped() : 0;
}

void CUPTIAPI give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::calloc(buffer_bytes, 1));
  *size = *buffer != nullptr ? buffer_bytes : 0;
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                          std::size_t /*size*/, std::size_t used) {
  std::map<std::string, std::vector<TimedLaunch>> times;
  const auto next_record = CUPTI(cuptiActivityGetNextRecord);
  for (CUpti_Activity* record = nullptr; next_record(buffer, used, &record) == CUPTI_SUCCESS;) {
    // Later versions of the record only add fields at its end.
    const auto& kernel = *reinterpret_cast<const CUpti_ActivityKernel9*>(record);
    if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || kernel.name == nullptr) continue;
    const auto wide = [](std::int32_t count) { return static_cast<std::uint64_t>(count); };
    const std::uint64_t time =
        kernel.start > 0 && kernel.end > kernel.start ? kernel.end - kernel.start : 0;
    const bool in_graph = kernel.graphNodeId != 0;
    const LaunchShape shape{{wide(kernel.gridX), wide(kernel.gridY), wide(kernel.gridZ)},
                            {wide(kernel.blockX), wide(kernel.blockY), wide(kernel.blockZ)},
                            wide(kernel.dynamicSharedMemory)};
    times[kernel.name].push_back({shape, in_graph, take_number(kernel.correlationId), time});
  }
  std::free(buffer);
  for (const auto& [symbol, list] : times) tell(Message::times, encode(symbol, list));
}

}  // namespace

void number_launch(std::uint32_t correlation_id, std::uint64_t skipped) {
  const std::scoped_lock lock(pending.mutex);
  pending.skipped[correlation_id] = skipped;
}

CUptiResult start_profile() {
  constexpr std::uint32_t period_ms = 200;
  const CUptiResult result = CUPTI(cuptiActivityRegisterCallbacks)(give_buffer, take_buffer);
  if (result != CUPTI_SUCCESS) return result;
  CUPTI(cuptiActivityFlushPeriod)(period_ms);
  return CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

}  // namespace cudakit::sweep::agent
