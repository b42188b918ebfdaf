// The GPU's codecs with one CPU thread as every team: the same stages, in the same memory layout.
#pragma once

#include <atomic>
#include <climits>

#include "gpu/codec_device.hpp"

namespace cudakit::test {

class SerialCodec final : public gpu::CodecDevice {
 public:
  explicit SerialCodec(std::size_t memory) : budget(memory) {}

  [[nodiscard]] unsigned multiprocessors() const override { return 1; }
  std::unique_ptr<gpu::CodecLane> open_lane(unsigned lanes) override;

  std::size_t budget;
  std::atomic<int> waves_before_failing = INT_MAX;
};

}  // namespace cudakit::test
