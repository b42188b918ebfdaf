#include "sweep/subjects/kernel/contents.hpp"

#include <cmath>

#include "array/io/source.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit::sweep {
namespace {

StoredArray read_array(const std::string& path) {
  ThreadPool pool(1);
  std::unique_ptr<Source> source = open_npy(InputFile(path));
  if (source->outline().fortran_order) source = in_c_order(std::move(source), pool);
  const Outline outline = source->outline();
  if (outline.size() == 0) fail("{}: it has no elements", path);
  StoredArray array{path, outline, Buffer(outline.size() * size_of(outline.dtype))};
  source->read(0, outline.size(), array.values.data());
  return array;
}

/// Reads element i as a double.
auto reader_of(DType dtype) {
  return with_type(dtype, []<class T>(T) {
    return +[](const void* values, std::uint64_t i) {
      return cast<double>(static_cast<const T*>(values)[i]);
    };
  });
}

bool holds(DType dtype, double value) {
  if (is_float(dtype)) return true;
  const bool is_signed = kind_of(dtype) == 'i';
  const double end = dtype == DType::boolean
                         ? 2
                         : std::ldexp(is_signed ? 0.5 : 1, 8 * static_cast<int>(size_of(dtype)));
  return value == std::floor(value) && value >= (is_signed ? -end : 0) && value < end;
}

}  // namespace

StoredArrays read_arrays(const CallOptions& options) {
  StoredArrays arrays;
  for (const auto* settings : {&options.inputs, &options.expectations}) {
    for (const auto& [name, value] : *settings) {
      const bool is_file = settings == &options.expectations || extension_of(value) == ".npy";
      if (is_file && !arrays.contains(value)) arrays.emplace(value, read_array(value));
    }
  }
  return arrays;
}

void Contents::check_fit(DType dtype, const std::string& name) const {
  if (file == nullptr) {
    if (low > high) fail_usage("@input {}: {}..{} has no values", name, low, high);
    if (!holds(dtype, low) || !holds(dtype, high))
      fail_usage("@input {}: its type, {}, has no {}", name, name_of(dtype),
                 holds(dtype, low) ? high : low);
    return;
  }
  if (file->outline.dtype == dtype || is_float(dtype) || !file->known_to_fit.insert(dtype).second)
    return;
  const auto read = reader_of(file->outline.dtype);
  for (std::uint64_t i = 0, count = file->outline.size(); i < count; ++i) {
    if (const double value = read(file->values.data(), i); !holds(dtype, value)) {
      fail("{}: element {} is {}, and {} is of type {}", file->path, i, value, name,
           name_of(dtype));
    }
  }
}

Buffer Contents::make(DType dtype, std::uint64_t count, std::uint64_t seed) const {
  Buffer values(count * size_of(dtype));
  const std::uint64_t given = file != nullptr ? std::min(count, file->outline.size()) : count;
  std::ranges::fill(values.span().subspan(given * size_of(dtype)), 0);
  if (file != nullptr && file->outline.dtype == dtype) {
    memcpy(values.data(), file->values.data(), given * size_of(dtype));
    return values;
  }
  const auto read = reader_of(file != nullptr ? file->outline.dtype : dtype);
  const Generator random{.state = seed};
  const auto value_at = [&](std::uint64_t i) {
    if (file != nullptr) return read(file->values.data(), i);
    if (is_float(dtype)) return low + random.at<double>(i) * (high - low);
    return std::fmin(low + std::floor(random.at<double>(i) * (high - low + 1)), high);
  };
  with_type(dtype, [&]<class T>(T) {
    for (std::uint64_t i = 0; i < given; ++i) values.as<T>()[i] = cast<T>(value_at(i));
  });
  return values;
}

}  // namespace cudakit::sweep
