#include "lab/rows.hpp"

#include "base/text/phrase.hpp"

namespace cudakit::lab {

const char* name_of(RowStatus status) {
  constexpr std::array names{"ok", "invalid", "wrong"};
  return names[static_cast<std::size_t>(status)];
}

std::string format_extent(const std::array<std::uint64_t, 3>& extent) {
  return extent[1] > 1 ? fmt::format("{}x{}", extent[0], extent[1]) : std::to_string(extent[0]);
}

std::string format_size(const Size& size) {
  return size.width > 0 ? fmt::format("{}x{}", size.width, size.height) : std::to_string(size.n);
}

std::string series_of(const Row& row) {
  return row.launch.kernel + (row.defines.empty() ? "" : " " + row.defines);
}

}  // namespace cudakit::lab
