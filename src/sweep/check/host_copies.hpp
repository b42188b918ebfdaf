// The data that a run of a program brought back to the host. A rebuilt program is held to that, so
// its stages may differ on the way.
#pragma once

#include <map>

#include "base/files/descriptor.hpp"
#include "base/files/temporaries.hpp"
#include "sweep/check/kept_result.hpp"

namespace cudakit::sweep {

/// What is known of the kernels that made the data.
struct OutputRules {
  std::optional<double> tolerance{};
  bool prefers_double = false;
  std::uint64_t adding_blocks = 0;  ///< The largest grid of a kernel that has atomics.
  bool has_block_totals = false;    ///< A kernel leaves a value for each block.
  bool may_pick = false;
};

struct OutputVerdict {
  bool is_same = false;
  Difference difference{};       ///< With neither, the data does not settle it.
  bool has_other_sizes = false;  ///< A copy has another size, and is no set of partial results.
};

class HostCopies {
 public:
  HostCopies();

  /// The host reads managed memory with no copy, so all of it counts, scratch arrays too.
  void add(std::string bytes, bool is_managed);
  [[nodiscard]] bool is_empty() const { return copied_.empty() && managed_.empty(); }
  /// Copies that are not the same in another run of the same program are not compared.
  void study_noise(const HostCopies& again, const OutputRules& rules);
  /// `undone` is a run in which a launch was undone. Returns the size of the largest copy that this
  /// changed, and so that the launch is known to feed.
  std::uint64_t learn_what_is_fed(const HostCopies& undone, const OutputRules& rules);
  /// Any copy can differ, but only the largest of those that are fed can show the data the same.
  [[nodiscard]] OutputVerdict judge(const HostCopies& other, const OutputRules& rules) const;

 private:
  using Contents = std::pair<std::uint64_t, std::uint64_t>;  ///< The size and a hash.

  struct Copy {
    Contents contents;
    double noise = 0;
    bool is_steady = true;
    bool is_fed = false;
  };

  [[nodiscard]] std::optional<std::string> bytes_of(const Contents& contents) const;
  [[nodiscard]] OutputVerdict compare(const Copy& own, const HostCopies& other,
                                      const Contents& contents, const OutputRules& rules) const;

  std::vector<Copy> copied_;
  std::vector<Copy> managed_;
  std::map<Contents, std::uint64_t> places_;  ///< In the file.
  std::uint64_t written_ = 0;
  std::pair<Contents, std::string> overflow_;  ///< The last of the largest that did not fit there.
  TemporaryFolder folder_;
  Descriptor file_;
};

}  // namespace cudakit::sweep
