// Other libraries' arrays as cudakit takes them, and cudakit's own, by way of DLPack.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <optional>
#include <vector>

#include "cudakit/cudakit.hpp"

namespace cudakit::python {

namespace nb = nanobind;
using Shape = std::vector<std::uint64_t>;

/// Elements in C order, which live as long as any copy of this.
struct Array {
  std::shared_ptr<std::uint8_t> data;
  DType dtype;
  Shape shape;
  std::optional<int> gpu;

  /// Shares the object's memory. Fails, in the argument's `name`, on what cudakit cannot take as it
  /// lies.
  static Array of(nb::handle object, std::string_view name, bool is_written = false);
  static Array allocate(DType dtype, Shape shape, std::optional<int> gpu);

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::span<std::uint8_t> bytes() const;
  [[nodiscard]] MutableElements elements() const { return {data.get(), size(), dtype}; }
  [[nodiscard]] Elements input() const { return {data.get(), size(), dtype}; }
  /// Itself, if it is there already.
  [[nodiscard]] Array copy_to(std::optional<int> other_gpu) const;
  /// An object with `__dlpack__`.
  [[nodiscard]] nb::object exported() const;
};

}  // namespace cudakit::python
