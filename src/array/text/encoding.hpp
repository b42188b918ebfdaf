#pragma once

#include <iconv.h>

#include <memory>
#include <string>

#include "base/input_file.hpp"

namespace cudakit::text {

using Converter = std::unique_ptr<void, decltype(&iconv_close)>;

/// Reads UTF-8 or UTF-16 as UTF-8 with no byte-order mark. Other encodings pass through: they spell
/// numbers alike.
class DecodedFile {
 public:
  explicit DecodedFile(InputFile file);

  /// Returns how much was read, which is 0 only at the end. `into` has room for 16 bytes or more.
  std::size_t read(std::span<std::uint8_t> into);
  /// From 0 to 1; 0 for a pipe.
  [[nodiscard]] double share_read() const;

 private:
  std::size_t read_utf16(std::span<std::uint8_t> into);

  InputFile file_;
  std::uint64_t size_;
  Converter from_utf16_{nullptr, iconv_close};
  std::string half_a_character_;
};

/// A name in UTF-8, from that or Windows-1252.
std::string decode_name(std::string_view name);

/// Ignoring the case of any letter.
bool same_name(std::string_view a, std::string_view b);

}  // namespace cudakit::text
