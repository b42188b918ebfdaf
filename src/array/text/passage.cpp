#include "array/text/passage.hpp"

#include <algorithm>

#include "array/text/encoding.hpp"
#include "base/errors.hpp"

namespace cudakit::text {

std::uint64_t Passage::line_of(std::string_view part) const {
  const auto size = static_cast<std::size_t>(part.data() - text.data());
  std::uint64_t line = first_line;
  for (std::size_t i = 0; i < size; ++i) {
    if (text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'))) ++line;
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
