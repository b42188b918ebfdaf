#include "array/io/fortran_places.hpp"

#include <algorithm>

namespace cudakit {
namespace {

std::uint64_t c_index_of(std::uint64_t position, const Shape& shape) {
  std::uint64_t index = 0;
  for (const std::uint64_t length : shape) {
    index = index * length + position % length;
    position /= length;
  }
  return index;
}

template <class T>
bool ties(T a, T b) {
  if constexpr (ShortFloat<T>) {
    return ties(widen(a), widen(b));
  } else {
    return a == b || (is_nan(a) && is_nan(b));
  }
}

/// The lowest index of `values[0]` and its ties. They are stored from `first`.
template <class T>
std::uint64_t earliest_tie(std::span<const T> values, std::uint64_t first, const Shape& shape) {
  std::uint64_t earliest = UINT64_MAX;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!ties(values[i], values[0])) continue;
    earliest = std::min(earliest, c_index_of(first + i, shape));
    i += shape[0] - 1 - (first + i) % shape[0];  // The rest of this column comes later in C order.
  }
  return earliest;
}

}  // namespace

void merge_in_c_order(const Places& found, const ReduceJob& chunk, std::uint64_t first,
                      const Shape& shape, Places& best) {
  for (Place Places::* const end : {&Places::lowest, &Places::highest}) {
    const Place& place = found.*end;
    if (!place.found() || place.rank < (best.*end).rank) continue;
    const std::uint64_t index = with_type(chunk.dtype, [&]<class T>(T) {
      const std::span values(static_cast<const T*>(chunk.operand.data), chunk.n);
      return earliest_tie(values.subspan(place.index()), first + place.index(), shape);
    });
    (best.*end).merge(Place::at(index, place.rank));
  }
}

}  // namespace cudakit
