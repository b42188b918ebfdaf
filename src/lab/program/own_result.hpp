// What a program's own launch gives. Other launches are held to it, in that process or another.
#pragma once

#include "base/files/descriptor.hpp"
#include "base/files/temporaries.hpp"
#include "core/tolerance.hpp"
#include "lab/block_totals.hpp"
#include "lab/program/launch_memory.hpp"

namespace cudakit::lab {

class OwnResult {
 public:
  /// The launch has just been made, and is made several times more. A blank array can make a kernel
  /// fault, so `may_blank` is false while it tries them, and stays so if the process is lost.
  OwnResult(LaunchMemory& memory, const Geometry& own, const Habits& habits,
            std::optional<double> tolerance, bool& may_blank);

  /// Whether there is anything to hold another launch to.
  [[nodiscard]] bool can_check() const;
  /// What is amiss with the program's own launch; with `any_block`, only what holds for others too.
  [[nodiscard]] std::vector<std::string> faults(bool any_block) const;
  /// Whether it writes so little that a faulty launch could well do the same.
  [[nodiscard]] bool is_scant() const;
  [[nodiscard]] bool is_all_zeros() const { return blank_byte_ != 0 && !blanked_.empty(); }
  /// The name of an array that gets a value for each block. Empty if none does.
  [[nodiscard]] std::string partial_results() const;

  /// Sets up another process as this one was.
  void prepare(LaunchMemory& memory) const;
  /// How the last launch, of that many blocks, differs from the program's own. Empty if it does
  /// not.
  [[nodiscard]] std::string difference(const LaunchMemory& memory, std::uint64_t blocks) const;
  /// Whether that process starts with other data in an array that the launch only reads.
  [[nodiscard]] bool has_other_inputs(const LaunchMemory& memory) const;

 private:
  struct Output {
    std::size_t array;
    std::string name;
    DType dtype;
    std::uint64_t bytes;
    std::uint64_t fingerprint;
    Changed changed;
    Tolerance tolerance;
    std::uint64_t place;  ///< Of its changed elements, in the file.
    std::optional<BlockTotals> totals{};
    bool is_steady = true;
  };

  struct Mismatch {
    std::optional<std::uint64_t> first{};
    double worst = 0;
  };

  void keep(const LaunchMemory& memory);
  [[nodiscard]] double share_for(DType dtype) const;
  [[nodiscard]] bool is_as_the_program_had_it(const LaunchMemory& memory, std::size_t array) const;
  void blank_stale_outputs(LaunchMemory& memory);
  void blank_what_is_written_again(LaunchMemory& memory);
  void find_unsteady_outputs(LaunchMemory& memory);
  /// Of the elements that were kept, up to `end`.
  [[nodiscard]] Mismatch compare(const LaunchMemory& memory, const Output& output,
                                 std::uint64_t end) const;
  [[nodiscard]] std::string difference(const LaunchMemory& memory, const Output& output,
                                       std::uint64_t blocks) const;

  Geometry own_;
  Habits habits_;
  std::optional<double> tolerance_;
  std::size_t array_count_;
  std::vector<std::size_t> blanked_;
  std::uint8_t blank_byte_ = 0;
  std::vector<Output> outputs_;
  std::map<std::size_t, std::uint64_t>
      inputs_;  ///< The fingerprints of those that are passed to it.
  std::map<std::size_t, std::string> overrun_;  ///< The arrays past whose ends it writes.
  TemporaryFolder folder_;
  Descriptor file_;
};

}  // namespace cudakit::lab
