// add, scale, reduce and statistics. Every function throws cudakit::Error.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cudakit/elements.hpp"
#include "cudakit/error.hpp"
#include "cudakit/options.hpp"
#include "cudakit/report.hpp"

namespace cudakit {

/// An integer `sum` is exact, and a float one is rounded once to a double. A NaN makes every value
/// NaN but the counts, and is what `argmin` and `argmax` find.
enum class Reduction {
  sum,
  mean,
  min,
  max,
  argmin,
  argmax,
  count,  ///< Of the values that were used.
  nans,   ///< And missing cells.
  infs,
  variance,
  standard_deviation,
  norm,  ///< Euclidean.
  median,
};

/// From 0 to 100. Between two values it is interpolated as in NumPy, in f64.
struct Percentile {
  double percent = 50;

  bool operator==(const Percentile&) const = default;
};

using Statistic = std::variant<Reduction, Percentile>;

struct Statistics {
  std::vector<Statistic> wanted{};
  std::uint64_t ddof = 0;       ///< A variance is over the count less this.
  std::vector<int> axes{};      ///< Of a file, as in NumPy. Empty: the whole array.
  bool require_finite = false;  ///< Look for `VectorResult::first_non_finite`.
  unsigned bins = 0;            ///< Of a `VectorResult::distribution`, if one is wanted.
};

/// An integer that needs more than 64 bits, which only a float array can take.
struct HugeInteger {
  double nearest = 0;
};

/// As a Python number in NumPy 2: it takes the array's type, except that a float makes an integer
/// array's result f64.
struct Scalar {
  std::variant<std::int64_t, std::uint64_t, double, HugeInteger> value{};

  Scalar() = default;
  Scalar(double number) : value(number) {}
  Scalar(HugeInteger number) : value(number) {}
  template <Element T>
    requires std::is_integral_v<T>
  Scalar(T number)
      : value(std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{number}) {}
};

// ---- In memory. The arrays have one length, and `out` has the type that NumPy 2 gives the result.
// It may be an input, but must not otherwise overlap one; after an error it holds anything.
// An array in a GPU's memory is used where it lies, once that GPU's earlier work has ended. ----

Report add(Elements a, Elements b, MutableElements out, const Options& options = {});
Report add(Elements a, Scalar scalar, MutableElements out, const Options& options = {});
Report scale(Elements a, Scalar factor, MutableElements out, const Options& options = {});
Report reduce(Elements a, const std::vector<Reduction>& reductions, const Options& options = {});
Report statistics(Elements a, const Statistics& request, const Options& options = {});

// ---- On files and generated input, of any size. The path "-" is stdin or stdout. ----

enum class Fill { random, iota, constant };

/// Input that is computed from each element's index: the same values on every device.
struct Generated {
  std::uint64_t n = 0;
  DType dtype = DType::f32;
  Fill fill = Fill::random;           ///< `random` is uniform: in [0, 1), or from 0 to 63.
  std::array<Scalar, 2> constants{};  ///< For `Fill::constant`: of the first and second operand.
  std::uint64_t seed = 0;
};

enum class VectorFormat { npy, raw, text, npz, safetensors };

/// What is unset is worked out from the file. Where that is ambiguous, reading it fails.
struct TextOptions {
  std::string column{};  ///< A name in any letter case, or a number from 1. Empty: all of them.
  std::uint64_t skip_rows = 0;
  std::optional<char> delimiter{};  ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal{};
  std::optional<char> thousands{};
  std::optional<bool> header{};
  std::optional<bool> comments{};  ///< Whether a line that starts with # is one.
  /// Further columns. Each may list several, with commas; a name that holds one is matched first.
  std::vector<std::string> columns{};
  bool all_columns = false;  ///< All that hold numbers.
  /// Rows to leave out at the end. Unset: a last row is left out if it is called a total and is
  /// one.
  std::optional<std::uint64_t> skip_last{};

  bool operator==(const TextOptions&) const = default;
};

/// What `add` and `scale` do with the integer and bool arrays of a file of tensors.
enum class Integers { keep, compute };

/// In C order, in the host's memory or a GPU's.
struct ShapedElements {
  Elements elements;
  std::vector<std::uint64_t> shape{};
};

/// Either `paths`, `generated` or `in_memory`.
struct VectorInput {
  std::vector<std::string> paths{};
  std::optional<Generated> generated{};
  std::optional<VectorFormat> format{};  ///< Unset: by each file's first bytes, then its extension.
  std::optional<DType> dtype{};  ///< Of raw files, which need it, and of text, which is else f64.
  TextOptions text{};
  bool skip_nan = false;  ///< For `reduce`: pass over NaN and empty cells, but count their places.
  std::vector<std::string>
      tensors{};  ///< Patterns, as a shell's, for the arrays to take. Empty: all.
  /// Unset: computed in a .npz, or if `tensors` names them in full. In a .safetensors file they are
  /// kept where the arithmetic would not change them, and refused otherwise.
  std::optional<Integers> integers{};
  std::optional<ShapedElements> in_memory{};  ///< For statistics(). It is read through the host.
};

struct VectorOutput {
  std::string path{};                    ///< Empty: the result is not written.
  std::optional<VectorFormat> format{};  ///< Unset: by the path's extension.
  bool preview = false;                  ///< As text, show only the ends of a long result.
  std::optional<DType> dtype{};          ///< Set: the result is worked out as a `WeightedSum` is.
  /// The most that a new file allows. The umask narrows them, and so do the inputs' own.
  unsigned permissions = 0666;
  /// In a `preview` of a vector: the text to show before the element with that index.
  std::function<std::string(std::uint64_t index)> label{};
};

/// Each element is worked out from left to right in f64, or exactly if all is integer, and is
/// rounded once. Two operands with no weights and no mean are added as `add` does.
struct WeightedSum {
  std::vector<Scalar> weights{};  ///< One for each operand. Empty: all are 1.
  bool mean = false;              ///< Divide by the sum of the weights.
  bool broadcast = false;         ///< Shapes combine as in NumPy.
};

/// Adds two operands, or with `scalar` that number to one operand.
Report add(const VectorInput& input, std::optional<Scalar> scalar, const VectorOutput& output,
           const Options& options = {});
Report scale(const VectorInput& input, Scalar factor, const VectorOutput& output,
             const Options& options = {});
Report reduce(const VectorInput& input, const std::vector<Reduction>& reductions,
              const Options& options = {});
/// Adds any number of operands in one pass.
Report weighted_sum(const VectorInput& input, const WeightedSum& how, const VectorOutput& output,
                    const Options& options = {});
/// `output` is for results along axes: an array for one statistic, or tensors for several.
Report statistics(const VectorInput& input, const Statistics& request, const VectorOutput& output,
                  const Options& options = {});

}  // namespace cudakit
