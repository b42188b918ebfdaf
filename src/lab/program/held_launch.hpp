// A launch of a user's program that is held up, so that it can be made in other ways.
#pragma once

#include "base/buffer.hpp"
#include "lab/agent/protocol.hpp"
#include "lab/sweep.hpp"

namespace cudakit::lab {

struct Geometry {
  Sides grid{};
  Sides block{};
  std::uint64_t shared_bytes = 0;  ///< Dynamic.
  std::uint64_t told_in = 0;       ///< The argument, from 1, that is given the block's size.
  bool operator==(const Geometry&) const = default;
};

using Fingerprints = std::vector<agent::Fingerprint>;

/// Thrown where CUDA will not make a launch.
struct Refused {
  std::string why;
};

/// Thrown where the program can be used no more: it faulted, died or did not answer.
struct Lost {
  std::string why;
  bool is_late = false;
};

/// As the orders of agent/protocol.hpp.
class HeldLaunch {
 public:
  virtual ~HeldLaunch() = default;

  virtual std::vector<agent::Region> survey() = 0;
  virtual std::uint64_t argument(std::size_t index, std::size_t bytes) = 0;
  virtual agent::Resources resources(const Geometry& geometry) = 0;
  virtual Fingerprints run(const Geometry& geometry, unsigned in_shared) = 0;
  virtual double time(const Geometry& geometry) = 0;
  virtual void read(std::size_t region, bool as_found, std::uint64_t offset,
                    std::span<std::uint8_t> into) = 0;
  virtual void blank(std::size_t region, std::optional<std::uint8_t> byte) = 0;
};

}  // namespace cudakit::lab
