// What a sweep of a whole program runs: one that cudakit builds from its source, or a command.
#pragma once

#include <memory>

#include "base/log.hpp"
#include "sweep/source/nvcc.hpp"

namespace cudakit::sweep {

struct Build : Compilation {
  Invocation invocation{};  ///< Unless there is an error.
};

class Program {
 public:
  virtual ~Program() = default;

  /// It may take the place of the one that was built before.
  virtual Build build(const Changes& changes) = 0;
  /// For builds that can be made side by side.
  virtual void build_ahead(const std::vector<Changes>& /*variants*/) {}
  /// The program as the user has it. Fails with the compiler's message.
  virtual Build build_own(const Changes& changes) = 0;
};

/// For --run.
std::unique_ptr<Program> open_source_program(const SweepRequest& request, const Nvcc& nvcc,
                                             const SourceFiles& sources, unsigned threads,
                                             Log& log);

bool is_binary(const std::string& path);

/// Fails on a wrong request.
std::unique_ptr<Program> open_command(const KernelOptions& options, Log& log);

}  // namespace cudakit::sweep
