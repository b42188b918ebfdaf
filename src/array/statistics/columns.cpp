#include "array/statistics/columns.hpp"
#include <algorithm>

namespace cudakit {

void for_each_column(Chunk& chunk, DType dtype, std::size_t columns,
                     const std::function<void(const Stretch&)>& take) {
  if (columns == 1)
    return take(
        {0, chunk.first, chunk.count, {chunk.operands[0]}, nullptr, chunk.gaps, chunk.spare});
  std::vector<Gaps> gaps(chunk.gaps.empty() ? 0 : columns);
  for (const std::size_t gap : chunk.gaps) gaps[gap % columns].push_back(gap / columns);
  for (std::size_t start = 0; start < std::min(columns, chunk.count); ++start) {
    const std::size_t count = divide_up(chunk.count - start, columns);
    with_type(dtype, [&]<class T>(T) {
      const T* rows = reinterpret_cast<const T*>(chunk.operands[0]) + start;
      for (std::size_t row = 0; row < count; ++row)
        reinterpret_cast<T*>(chunk.spare)[row] = rows[row * columns];
    });
    const Buffer spare(count * size_of(dtype));
    const std::uint64_t place = chunk.first + start;
    take({place % columns,
          place / columns,
          count,
          {chunk.spare},
          nullptr,
          gaps.empty() ? std::span<const std::size_t>() : gaps[start],
          spare.data()});
  }
}

}  // namespace cudakit
