// What a user says that a buffer holds, before a launch or after it.
#pragma once

#include <map>
#include <set>

#include "array/outline.hpp"
#include "base/buffer.hpp"
#include "sweep/sweep.hpp"

namespace cudakit::sweep {

/// A .npy file, in C order.
struct StoredArray {
  std::string path;
  Outline outline;
  Buffer values;
  mutable std::set<DType> known_to_fit{};
};

/// By their paths, the files that --input and --expect name.
using StoredArrays = std::map<std::string, StoredArray>;

StoredArrays read_arrays(const CallOptions& options);

struct Contents {
  const StoredArray* file = nullptr;
  /// Otherwise, seeded values. Integers reach `high`, and floats stay under it unless it is `low`.
  double low = 0;
  double high = 0;

  /// Fails unless that type holds every value. `name` is the buffer's.
  void check_fit(DType dtype, const std::string& name) const;
  /// A file that is too short is followed by zeros.
  [[nodiscard]] Buffer make(DType dtype, std::uint64_t count, std::uint64_t seed) const;
  bool operator==(const Contents&) const = default;
};

}  // namespace cudakit::sweep
