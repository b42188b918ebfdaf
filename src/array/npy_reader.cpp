#include "array/npy_reader.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/machine.hpp"

namespace cudakit {
namespace {

constexpr std::size_t longest_header = 1 << 20;

void swap_bytes(Array& array) {
  const std::size_t size = size_of(array.dtype);
  for (std::size_t at = 0; at < array.values.size(); at += size) {
    std::ranges::reverse(array.values.span().subspan(at, size));
  }
}

template <class T>
Buffer to_c_order(const T* fortran, const Shape& shape, std::size_t n) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    strides[axis] = strides[axis - 1] * shape[axis - 1];
  }
  Buffer ordered(n * sizeof(T));
  Shape index(shape.size(), 0);
  for (std::size_t to = 0, from = 0; to < n; ++to) {
    ordered.as<T>()[to] = fortran[from];
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
  return ordered;
}

}  // namespace

NpyReader::NpyReader(InputFile file) : file_(std::move(file)) {
  std::array<std::uint8_t, npy_magic.size()> magic{};
  if (file_.read(magic) == 0) fail("{}: the file is empty", file_.name());
  if (text_of(magic) != npy_magic)
    fail("{}: not a .npy file; save it with numpy.save", file_.name());
  std::array<std::uint8_t, 2> version{};
  read_header_part(version);
  if (version[0] < 1 || version[0] > 3) {
    fail("{}: .npy version {}.{} is not supported; 1 to 3 are", file_.name(), version[0],
         version[1]);
  }
  std::array<std::uint8_t, 4> length_bytes{};
  read_header_part(std::span(length_bytes).first(version[0] == 1 ? 2 : 4));
  const auto length = reinterpret_bits<std::uint32_t>(length_bytes);
  if (length > longest_header) fail("{}: the .npy header is over 1 MiB long", file_.name());
  const Buffer dict(length);
  read_header_part(dict.span());
  header_ = parse_npy_header(text_of(dict.span()), file_.name());
  if (const auto left = file_.remaining(); left && *left < header_.data_bytes) fail_short(*left);
}

void NpyReader::read_header_part(std::span<std::uint8_t> into) {
  if (file_.read(into) < into.size())
    fail("{}: the file is cut short, inside its header", file_.name());
}

void NpyReader::fail_short(std::uint64_t found) const {
  fail("{}: the file is cut short: shape {} needs {} bytes of data, and it has {}", file_.name(),
       format_shape(header_.shape), header_.data_bytes, found);
}

Array NpyReader::read() {
  const bool reorder = header_.fortran_order && header_.shape.size() > 1;
  require_memory(static_cast<double>(header_.data_bytes) * (reorder ? 2 : 1), file_.name());
  Array array = outline();
  array.values = Buffer(header_.data_bytes);
  if (const std::size_t found = file_.read(array.values.span()); found < header_.data_bytes) {
    fail_short(found);
  }
  if (header_.big_endian) swap_bytes(array);
  if (reorder) {
    array.values = with_type(array.dtype, [&]<class T>(T) {
      return to_c_order(array.values.as<T>(), array.shape, array.size());
    });
  }
  return array;
}

}  // namespace cudakit
