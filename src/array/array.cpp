#include "array/array.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/machine.hpp"
#include "base/text.hpp"

namespace cudakit {

std::uint64_t Array::size() const {
  return std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies());
}

std::string format_shape(const Shape& shape) {
  std::vector<std::string> lengths;
  for (const std::uint64_t length : shape) lengths.push_back(std::to_string(length));
  return fmt::format("({}{})", join(lengths, ", "), shape.size() == 1 ? "," : "");
}

DType promote(DType a, DType b) {
  return size_of(a) >= size_of(b) ? a : b;
}

VectorFormat format_named_by_extension(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == ".npy") return VectorFormat::npy;
  return extension == ".bin" || extension == ".raw" ? VectorFormat::raw : VectorFormat::text;
}

void remove_nans(Array& array) {
  with_type(array.dtype, [&]<class T>(T) {
    T* first = array.values.as<T>();
    const T* end =
        std::remove_if(first, first + array.size(), [](T value) { return std::isnan(value); });
    array.shape = {static_cast<std::uint64_t>(end - first)};
  });
}

void convert(Array& array, DType to) {
  if (array.dtype == to) return;
  const std::size_t n = array.values.size() / size_of(array.dtype);
  require_memory(static_cast<double>(n * size_of(to) + array.values.size()),
                 fmt::format("converting to {}", name_of(to)));
  Buffer converted(n * size_of(to));
  with_type(array.dtype, [&]<class From>(From) {
    with_type(to, [&]<class To>(To) {
      std::transform(array.values.as<From>(), array.values.as<From>() + n, converted.as<To>(),
                     [](From value) { return static_cast<To>(value); });
    });
  });
  array.dtype = to;
  array.values = std::move(converted);
}

}  // namespace cudakit
