#include "array/text/passage.hpp"

#include <algorithm>

#include "array/text/encoding.hpp"
#include "base/errors.hpp"

namespace cudakit::text {

std::uint64_t Passage::line_of(std::string_view part) const {
  const auto size = static_cast<std::size_t>(part.data() - text.data());
  if (size == 0) return first_line;
  // Every \r ends a line, and every \n that follows none. Counted in bytes, to become SIMD.
  std::uint64_t line = first_line + (text[0] == '\r' || text[0] == '\n' ? 1 : 0);
  constexpr std::size_t block = 240;
  for (std::size_t first = 1; first < size; first += block) {
    std::uint8_t ends = 0;
    for (std::size_t i = first; i < std::min(first + block, size); ++i) {
      const int is_end =
          static_cast<int>(text[i] == '\r') |
          (static_cast<int>(text[i] == '\n') & static_cast<int>(text[i - 1] != '\r'));
      ends = static_cast<std::uint8_t>(ends + is_end);
    }
    line += ends;
  }
  return line;
}

void Passage::fail_at(std::string_view part, std::string_view problem) const {
  fail("line {}: '{}' {}", line_of(part), excerpt(part), problem);
}

std::string excerpt(std::string_view part) {
  constexpr std::size_t longest = 60;
  std::size_t size = std::min(part.size(), longest);
  while (size < std::min(part.size(), longest + 3) && (part[size] & 0xc0) == 0x80) ++size;
  return decode_name(part.substr(0, size)) + (size < part.size() ? "..." : "");
}

}  // namespace cudakit::text
