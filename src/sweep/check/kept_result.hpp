// The one checker. It keeps what a launch left in memory, and holds other launches to that, in the
// same process or another. The launch may be a program's own, a reference's, or one of rows that
// have to agree.
#pragma once

#include <map>

#include "base/files/descriptor.hpp"
#include "base/files/temporaries.hpp"
#include "sweep/check/block_totals.hpp"
#include "sweep/check/launch_memory.hpp"
#include "sweep/check/tolerance.hpp"
#include "sweep/source/kernel_traits.hpp"

namespace cudakit::sweep {

struct Difference {
  std::string place{};    ///< The first number that is too far off: "out[3]".
  std::string problem{};  ///< In its stead, if the results cannot be compared.
  double rounding = 0;    ///< The largest deviation, as a share.
  double rounding_bound = 0;

  explicit operator bool() const { return !place.empty() || !problem.empty(); }
  /// "out[3] differs from " and that. Empty if nothing does.
  [[nodiscard]] std::string from(std::string_view oracle) const;
};

struct CheckRules {
  KernelTraits traits{};
  std::optional<double> tolerance{};
  /// The other launches' grids are guesses, which may cover only a part of the work.
  bool grid_is_guessed = false;
};

class KeptResult {
 public:
  struct Output {
    std::size_t array;
    std::string name;
    DType dtype;
    std::uint64_t bytes;
    std::uint64_t fingerprint;
    Changed changed;
    double share;
    std::uint64_t place;  ///< Of its changed numbers, in the file.
    std::optional<BlockTotals> totals{};
    double noise = 0;
    std::string unsteady_place{};  ///< Where it differs between runs. It is then not compared.
  };

  /// Of the last launch. `blocks` is the size of its grid, or 0 if no output has a value for each.
  KeptResult(const LaunchMemory& memory, std::uint64_t blocks, const CheckRules& rules);

  /// Makes the launch three times more, to see how far its runs differ.
  void study_noise(LaunchMemory& memory, const Launch& launch);
  /// An output often has the right values already, from a kernel that did the same job before. A
  /// launch that left half of it alone would then seem right. So where the same values come of
  /// starting with zeros, every launch starts so.
  void blank_stale_outputs(LaunchMemory& memory, const Launch& launch);
  /// Sets up another process as this one was.
  void prepare(LaunchMemory& memory) const;

  [[nodiscard]] const std::vector<Output>& outputs() const { return outputs_; }
  /// Where the launch itself wrote to guard zones, by the arrays' numbers.
  [[nodiscard]] const std::map<std::size_t, std::string>& stray_writes() const { return strays_; }
  [[nodiscard]] bool can_check() const;
  [[nodiscard]] bool is_all_zeros() const { return blank_pattern_ != 0 && !blanked_.empty(); }

  // Of the last launch in `memory`.

  /// "it writes past the end of out", unless the kept launch did so too.
  [[nodiscard]] std::string new_stray_write(const LaunchMemory& memory) const;
  [[nodiscard]] Difference difference(const LaunchMemory& memory, std::uint64_t blocks) const;
  /// Of the numbers in [first, end). Those that the kept launch left alone are as they were `when`.
  [[nodiscard]] Mismatch compare(const LaunchMemory& memory, const Output& output,
                                 std::array<std::uint64_t, 2> range, double share,
                                 When when = When::start) const;
  /// Whether that process starts with other data in an array that the launch only reads.
  [[nodiscard]] bool has_other_inputs(const LaunchMemory& memory) const;
  /// Whether every array was, and became, just as in the launch that this was constructed from.
  [[nodiscard]] bool was_made_from(const LaunchMemory& memory) const;

 private:
  void keep(const LaunchMemory& memory);
  [[nodiscard]] bool is_slight(const Changed& changed, DType dtype) const;
  void blank_what_is_written_again(LaunchMemory& memory, const Launch& launch);
  [[nodiscard]] bool has_the_same_totals(const LaunchMemory& memory, const Output& output,
                                         const Changed& changed, std::uint64_t blocks) const;
  [[nodiscard]] Difference difference(const LaunchMemory& memory, const Output& output,
                                      std::uint64_t blocks) const;

  std::uint64_t blocks_;
  CheckRules rules_;
  std::size_t array_count_;
  std::vector<std::uint64_t> origin_;
  std::vector<std::size_t> blanked_;
  std::uint64_t blank_pattern_ = 0;
  std::vector<Output> outputs_;
  std::map<std::size_t, std::uint64_t> inputs_;  ///< The fingerprints of those that it is passed.
  std::map<std::size_t, std::string> strays_;
  TemporaryFolder folder_;
  Descriptor file_;
};

}  // namespace cudakit::sweep
