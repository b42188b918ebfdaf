// The memory of a held launch: what its arrays are called, and what a launch does to them.
#pragma once

#include "sweep/launch/held_launch.hpp"

namespace cudakit::sweep {

/// For shared memory before a checked launch: billions as floats, and as integers, of either sign.
constexpr unsigned large_word = 0x4f4f4f4f;
constexpr unsigned large_negative_word = 0xcf4f4f4f;

struct Array {
  std::string name;
  std::uint64_t bytes = 0;
  std::optional<DType> dtype{};
  std::size_t fields = 1;      ///< Numbers in each element, as 4 for a float4.
  bool is_passed = false;      ///< A parameter points into it.
  bool may_be_output = false;  ///< A parameter that is not const points into it.
  agent::Blank blank{};
  double noise = 0;  ///< The share by which two runs of one launch have been seen to differ.

  /// "out[3]".
  [[nodiscard]] std::string name_at(std::uint64_t number) const;
};

/// The numbers that a launch changed lie in [first, end).
struct Changed {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  std::uint64_t count = 0;
  double magnitude = 0;  ///< What is usual among them.
  double largest_step = 0;
};

enum class When {
  as_found,  ///< As it was at the survey.
  start,     ///< The same, unless it is blank.
  now,
};

class LaunchMemory {
 public:
  /// With an array for each region of the survey.
  LaunchMemory(HeldLaunch& held, std::vector<Array> arrays);

  [[nodiscard]] const std::vector<Array>& arrays() const { return arrays_; }

  /// From the memory as it was at the start. Shared memory is filled with any word that is given.
  void run(const Launch& launch, unsigned in_shared = 0);
  /// Sets how the array starts from now on. It undoes the last launch.
  void blank(std::size_t array, agent::Blank blank);
  void note_noise(std::size_t array, double share);

  // Of the last launch.
  [[nodiscard]] const Fingerprints& fingerprints(When when = When::now) const {
    return when == When::now ? now_ : start_;
  }
  [[nodiscard]] bool has_changed(std::size_t array) const {
    return now_.at(array).contents != start_[array].contents;
  }
  /// "past the end of out", if it wrote to one of the array's guard zones.
  [[nodiscard]] std::string stray_write(std::size_t array) const;
  [[nodiscard]] Changed changes_in(std::size_t array, DType dtype) const;
  /// It is guessed, for an array that no parameter gives a type.
  [[nodiscard]] DType type_of(std::size_t array) const;

  [[nodiscard]] Buffer read(std::size_t array, When when, std::uint64_t offset,
                            std::uint64_t bytes) const;

  /// How much is read at a time.
  static constexpr std::uint64_t chunk_bytes = 4 << 20;

 private:
  HeldLaunch& held_;
  std::vector<Array> arrays_;
  Fingerprints start_;
  Fingerprints now_;
};

}  // namespace cudakit::sweep
