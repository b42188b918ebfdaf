// The small TIFF structures that other files carry: EXIF, and a JPEG's index of pictures.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "base/byte_order.hpp"

namespace cudakit {

/// Of one value of a field of that type; 0 for an unknown type.
inline std::size_t size_of_tiff_type(std::size_t type) {
  constexpr unsigned utf8_type = 129;  // Of EXIF 3.0.
  constexpr std::array<std::size_t, 19> sizes{0, 1, 1, 2, 4, 8, 1, 1, 2, 4,
                                              8, 4, 8, 4, 0, 0, 8, 8, 8};
  if (type == utf8_type) return 1;
  return type < sizes.size() ? sizes[type] : 0;
}

/// In either byte order. Positions count from its start, and what lies past its end reads as 0.
class TiffBlock {
 public:
  explicit TiffBlock(Bytes bytes) : bytes_(bytes), big_(text_of(bytes).starts_with("MM")) {}

  [[nodiscard]] bool holds(std::size_t at, std::size_t size) const {
    return at + size <= bytes_.size();
  }
  [[nodiscard]] std::size_t read(std::size_t at, std::size_t size) const {
    if (!holds(at, size)) return 0;
    return big_ ? read_big(bytes_, at, size) : read_little(bytes_, at, size);
  }
  /// The bytes that would read as `value`.
  [[nodiscard]] std::string encode(std::uint64_t value, std::size_t size) const {
    std::string bytes = big_endian(value, size);
    if (!big_) std::ranges::reverse(bytes);
    return bytes;
  }

  // A directory is known by its position, which is 0 where there is none.

  [[nodiscard]] std::size_t first_directory() const { return read(2, 2) == 42 ? read(4, 4) : 0; }
  /// Where it gives the position of the next.
  [[nodiscard]] std::size_t link_of(std::size_t directory) const {
    return directory + 2 + entry_size * read(directory, 2);
  }
  [[nodiscard]] std::size_t directory_after(std::size_t directory) const {
    return directory == 0 ? 0 : read(link_of(directory), 4);
  }

  struct Field {
    std::size_t count;
    std::size_t value;  ///< A single number; or else where the values lie.
    std::size_t value_at;
    std::size_t value_size;
  };
  [[nodiscard]] std::optional<Field> find(std::size_t directory, unsigned tag) const {
    constexpr unsigned short_type = 3;
    for (std::size_t k = 0, at = directory + 2;
         directory != 0 && k < read(directory, 2) && holds(at, entry_size); ++k, at += entry_size) {
      if (read(at, 2) != tag) continue;
      const std::size_t count = read(at + 4, 4);
      const std::size_t size = read(at + 2, 2) == short_type && count <= 2 ? 2 : 4;
      return Field{count, read(at + 8, size), at + 8, size};
    }
    return std::nullopt;
  }

 private:
  static constexpr std::size_t entry_size = 12;

  Bytes bytes_;
  bool big_;
};

}  // namespace cudakit
