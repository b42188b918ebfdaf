// Where in the source a launch is, and which numbers there decide its block. They are changed for
// other builds, and named in the advice.
#pragma once

#include "sweep/source/edited_copy.hpp"
#include "sweep/source/signature.hpp"
#include "sweep/source/tracer.hpp"

namespace cudakit::sweep {

struct LaunchSite {
  std::string_view place{};  ///< Of the <<<; empty if it was not found.
  std::array<std::optional<BlockConstant>, 3> constants{};
  /// Whether they are worked out from anything that the block is.
  bool grid_follows_block = true;
  bool shared_follows_block = true;
  std::uint64_t told_in = 0;  ///< The argument, from 1, that is the block's size itself.
  /// The kernel's own code uses a constant, so only another build can have another block.
  bool is_compiled_in = false;

  /// How to get from the block `own` to `block`. Nothing if the constants cannot.
  [[nodiscard]] std::optional<std::vector<BlockConstant>> values_for(const Sides& own,
                                                                     const Sides& block) const;
};

struct SourceLine {
  std::string path;
  std::size_t line = 0;
};

/// By addr2line. A line is 0 if that does not know it.
std::vector<SourceLine> lines_at(const std::string& executable,
                                 const std::vector<std::uint64_t>& return_addresses);

/// `macros` are those of the command line.
LaunchSite find_launch_site(const SourceFiles& sources, const std::vector<SourceLine>& stack,
                            const Signature& kernel, const Sides& block,
                            const std::vector<Setting>& macros, const KernelOptions& options);

Changes with_constants(std::vector<Setting> macros, const std::vector<BlockConstant>& constants);

}  // namespace cudakit::sweep
