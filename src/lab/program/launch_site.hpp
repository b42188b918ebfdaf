// Where in the source a launch is, and which numbers there decide its block. They are changed for
// other builds, and named in the advice.
#pragma once

#include "lab/program/signature.hpp"
#include "lab/program/tracer.hpp"
#include "lab/source/edited_copy.hpp"

namespace cudakit::lab {

struct LaunchSite {
  std::string_view place{};  ///< Of the <<<; empty if it was not found.
  std::array<std::optional<Knob>, 3> knobs{};
  /// Whether they are worked out from anything that the block is.
  bool grid_follows_block = true;
  bool shared_follows_block = true;
  std::uint64_t told_in = 0;  ///< The argument, from 1, that is the block's size itself.
  /// The kernel's own code uses a knob, so only another build can have another block.
  bool is_compiled_in = false;

  /// How to get from the block `own` to `block`. Nothing if the knobs cannot.
  [[nodiscard]] std::optional<std::vector<Knob>> turned(const Sides& own, const Sides& block) const;
};

struct SourceLine {
  std::string path;
  std::size_t line = 0;
};

/// By addr2line. The line is 0 if that does not know.
SourceLine line_at(const std::string& executable, std::uint64_t return_address);

/// `macros` are those of the command line.
LaunchSite find_launch_site(const SourceFiles& sources, const SourceLine& where,
                            const Signature& kernel, const Sides& block,
                            const std::vector<Setting>& macros, const KernelOptions& options);

Changes with_knobs(std::vector<Setting> macros, const std::vector<Knob>& knobs);

}  // namespace cudakit::lab
