// The memory of a program at a launch that is held: what it is called, and what a launch does to
// it.
#pragma once

#include "lab/program/held_launch.hpp"
#include "lab/program/signature.hpp"

namespace cudakit::lab {

struct Array {
  std::string name;
  std::uint64_t bytes = 0;
  std::optional<DType> dtype{};
  bool is_passed = false;      ///< A parameter points into it.
  bool may_be_output = false;  ///< A parameter that is not const points into it.
  std::optional<std::uint8_t> blank{};
};

/// The elements that a launch changed lie in [first, end).
struct Changed {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  std::uint64_t count = 0;
  double magnitude = 0;  ///< What is usual among them.
  double largest_step = 0;
};

enum class When {
  as_found,  ///< As the program had it.
  start,     ///< The same, unless it is blank.
  now,
};

class LaunchMemory {
 public:
  /// Has the agent keep a copy of it.
  LaunchMemory(HeldLaunch& launch, const Signature& kernel);

  [[nodiscard]] const std::vector<Array>& arrays() const { return arrays_; }

  /// From the memory as it was at the start. Shared memory is filled with any word that is given.
  void run(const Geometry& geometry, unsigned in_shared = 0);
  /// From now on, launches start with that byte all over the array, or no longer do. It undoes the
  /// last one.
  void blank(std::size_t array, std::optional<std::uint8_t> byte);

  [[nodiscard]] std::uint64_t starting_fingerprint(std::size_t array) const {
    return start_.at(array).contents;
  }

  // Of the last launch.
  [[nodiscard]] std::uint64_t fingerprint(std::size_t array) const {
    return now_.at(array).contents;
  }
  [[nodiscard]] bool has_changed(std::size_t array) const {
    return fingerprint(array) != start_[array].contents;
  }
  [[nodiscard]] bool has_overrun(std::size_t array) const {
    return now_.at(array).guard != start_[array].guard;
  }
  [[nodiscard]] Changed changes_in(std::size_t array, DType dtype) const;
  /// For one that no parameter gives a type: floats if they look it, and otherwise bytes.
  [[nodiscard]] DType type_of(std::size_t array) const;

  [[nodiscard]] Buffer read(std::size_t array, When when, std::uint64_t offset,
                            std::uint64_t bytes) const;

  /// How much is read at a time.
  static constexpr std::uint64_t chunk_bytes = 4 << 20;

 private:
  HeldLaunch& launch_;
  std::vector<Array> arrays_;
  Fingerprints start_;
  Fingerprints now_;
};

}  // namespace cudakit::lab
