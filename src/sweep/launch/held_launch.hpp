// Memory and a kernel in another process, where a launch can be made again and again. It is the one
// way to a user's kernel, whether that is bare or in a program.
#pragma once

#include "base/buffer.hpp"
#include "gpu/gpu.hpp"
#include "sweep/sweep.hpp"

namespace cudakit::sweep {

using Fingerprints = std::vector<agent::Fingerprint>;

/// Thrown where CUDA will not do what was asked.
struct Refused {
  std::string why;
};

/// Thrown where the process can be used no more: it faulted, died or did not answer.
struct Lost {
  std::string why;
  bool is_late = false;
};

/// As the orders of protocol.hpp.
class HeldLaunch {
 public:
  virtual ~HeldLaunch() = default;

  virtual std::vector<agent::Region> survey(const std::vector<std::uint64_t>& cuts) = 0;
  virtual agent::Resources resources(const Launch& launch) = 0;
  virtual Fingerprints run(const Launch& launch, unsigned in_shared) = 0;
  virtual double time(const Launch& launch) = 0;
  virtual void read(std::size_t region, bool as_found, std::uint64_t offset,
                    std::span<std::uint8_t> into) = 0;
  virtual void blank(std::size_t region, agent::Blank blank) = 0;

  /// Gives the report the launch's grid, resources and occupancy. Returns the limit that it passes,
  /// if any.
  std::string describe(const Launch& launch, const gpu::Properties& device, LaunchReport& report);
  /// Gives each row its time. If the process is lost, `blame` is told during which row.
  void measure(const std::vector<std::pair<Row*, Launch>>& rows, double seconds,
               const std::function<void(Row&, const Lost&)>& blame);
};

}  // namespace cudakit::sweep
