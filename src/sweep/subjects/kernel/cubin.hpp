// A user's kernel, compiled to a cubin, and what the compiler says of its types.
#pragma once

#include <optional>

#include "base/buffer.hpp"
#include "sweep/source/nvcc.hpp"

namespace cudakit::sweep {

struct ParameterType {
  unsigned indirections = 0;
  /// Of the value or of what is pointed to; for a float4 and the like, of its fields. Unset for any
  /// other struct.
  std::optional<DType> scalar{};
  std::size_t bytes = 0;  ///< Of the value, or of what is pointed to.
};

/// A __constant__ or __device__ variable.
struct Variable {
  std::string name;
  std::string symbol;
  ParameterType type;  ///< Of a pointer to all of it.
};

struct Compiled : Compilation {
  Buffer image{};  ///< The cubin, or PTX for a GPU that is newer than nvcc.
  std::string symbol{};
  std::vector<ParameterType> parameters{};
  std::vector<Variable> variables{};
};

/// `kernel` is as C++ names it, with any template arguments. Threads may call this at once.
Compiled compile_kernel(const Nvcc& nvcc, EditedCopy source, const std::string& kernel,
                        const std::vector<std::string>& variables);

}  // namespace cudakit::sweep
