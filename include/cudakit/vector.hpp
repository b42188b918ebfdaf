// add, scale and reduce. Every function throws cudakit::Error.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "cudakit/options.hpp"
#include "cudakit/report.hpp"

namespace cudakit {

enum class DType { f32, f64 };

/// `sum` is exact, rounded once to a double. A NaN makes every result NaN.
enum class Reduction { sum, mean, min, max };

// ---- In memory. `out` may be one of the inputs, but must not otherwise overlap them. ----

Report add(std::span<const float> a, std::span<const float> b, std::span<float> out,
           const Options& options = {});
Report add(std::span<const double> a, std::span<const double> b, std::span<double> out,
           const Options& options = {});
Report scale(std::span<const float> a, float factor, std::span<float> out,
             const Options& options = {});
Report scale(std::span<const double> a, double factor, std::span<double> out,
             const Options& options = {});
Report reduce(std::span<const float> a, const std::vector<Reduction>& reductions,
              const Options& options = {});
Report reduce(std::span<const double> a, const std::vector<Reduction>& reductions,
              const Options& options = {});

// ---- On files and generated input. The path "-" is stdin or stdout. ----

enum class Fill { random, iota, constant };

/// Input that is computed from each element's index: the same values on every device.
struct Generated {
  std::uint64_t n = 0;
  DType dtype = DType::f32;
  Fill fill = Fill::random;           ///< `random` is uniform in [0, 1).
  std::array<double, 2> constants{};  ///< For `Fill::constant`: of the first and second operand.
  std::uint64_t seed = 0;
};

enum class VectorFormat { npy, raw, text };

/// What is unset is worked out from the file. Where that is ambiguous, reading it fails.
struct TextOptions {
  std::string column{};  ///< A name in any letter case, or a number from 1. Empty: all of them.
  std::uint64_t skip_rows = 0;
  std::optional<char> delimiter{};  ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal{};
  std::optional<char> thousands{};
  std::optional<bool> header{};

  bool operator==(const TextOptions&) const = default;
};

/// Either `paths` or `generated`.
struct VectorInput {
  std::vector<std::string> paths{};
  std::optional<Generated> generated{};
  std::optional<VectorFormat> format{};  ///< Unset: by each file's first bytes, then its extension.
  std::optional<DType> dtype{};  ///< Of raw files, which need it, and of text, which is else f64.
  TextOptions text{};
  bool skip_nan = false;  ///< For `reduce` on a file: pass over NaN and empty cells.
};

struct VectorOutput {
  std::string path{};                    ///< Empty: the result is not written.
  std::optional<VectorFormat> format{};  ///< Unset: by the path's extension.
  bool preview = false;                  ///< As text, show only the ends of a long result.
};

/// An integer or a float: like a Python number, it takes a float array's type.
using Scalar = std::variant<std::int64_t, std::uint64_t, double>;

/// Adds two operands, or with `scalar` that number to one operand.
Report add(const VectorInput& input, std::optional<Scalar> scalar, const VectorOutput& output,
           const Options& options = {});
Report scale(const VectorInput& input, Scalar factor, const VectorOutput& output,
             const Options& options = {});
Report reduce(const VectorInput& input, const std::vector<Reduction>& reductions,
              const Options& options = {});

}  // namespace cudakit
