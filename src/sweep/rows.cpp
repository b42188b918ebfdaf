#include "sweep/rows.hpp"

#include "base/text/phrase.hpp"
#include "base/text/text.hpp"

namespace cudakit::sweep {

const char* name_of(RowStatus status) {
  constexpr std::array names{"ok", "invalid", "wrong"};
  return names[static_cast<std::size_t>(status)];
}

const char* name_of(CheckedBy check) {
  constexpr std::array names{"nothing", "agreement", "reference", "program", "output"};
  return names[static_cast<std::size_t>(check)];
}

std::string format_extent(const Sides& extent) {
  if (extent[2] > 1) return fmt::format("{}x{}x{}", extent[0], extent[1], extent[2]);
  return extent[1] > 1 ? fmt::format("{}x{}", extent[0], extent[1]) : std::to_string(extent[0]);
}

std::string format_size(const Size& size) {
  if (size.depth > 0) return fmt::format("{}x{}x{}", size.width, size.height, size.depth);
  return size.width > 0 ? fmt::format("{}x{}", size.width, size.height) : std::to_string(size.n);
}

std::string series_of(const Row& row) {
  return row.launch.kernel + (row.defines.empty() ? "" : " " + row.defines);
}

std::string listed(std::vector<std::string> items) {
  if (items.size() < 2) return join(items, "");
  const std::string last = items.back();
  items.pop_back();
  return join(items, ", ") + " and " + last;
}

bool compete(const Row& a, const Row& b) {
  return a.size == b.size && (!a.program || a.launch.kernel == b.launch.kernel);
}

}  // namespace cudakit::sweep
