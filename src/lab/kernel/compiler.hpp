// Compiles a user's kernel to a cubin, with the nvcc that is found at run time.
#pragma once

#include <optional>

#include "base/buffer.hpp"
#include "lab/kernel/source_outline.hpp"
#include "lab/sweep.hpp"

namespace cudakit::lab {

struct ParameterType {
  unsigned indirections = 0;
  /// Of the value or of what is pointed to; for a float4 and the like, of its fields. Unset for any
  /// other struct.
  std::optional<DType> scalar{};
  std::size_t bytes = 0;  ///< Of the value, or of what is pointed to.
};

struct Compiled {
  std::vector<std::string> messages{};  ///< The compiler's.
  std::string error{};                  ///< The first of them that is an error, if it failed.
  Buffer cubin{};
  std::string symbol{};
  std::vector<ParameterType> parameters{};
};

/// The source with each macro set: in place of the file's own definition, or else at the top.
std::string with_macros(std::string_view source, const std::string& path,
                        const SourceOutline& outline, const std::vector<Setting>& macros);

class Compiler {
 public:
  /// Fails as a missing GPU does, if there is no nvcc. `path` is the file's, for its own includes.
  explicit Compiler(const std::string& path);

  /// `kernel` is as C++ names it, with any template arguments. `architecture` is as in "90", or
  /// empty. Threads may call this at once.
  [[nodiscard]] Compiled compile(const std::string& source, const std::string& kernel,
                                 const std::string& architecture) const;

 private:
  std::string nvcc_;
  std::string include_folder_;
};

}  // namespace cudakit::lab
