#pragma once

#include <iconv.h>

#include <memory>
#include <optional>
#include <string>

#include "base/files/input_file.hpp"

namespace cudakit::text {

class Converter {
 public:
  Converter(const char* from, const char* to);

  /// Removes what it has converted from `bytes`, which leaves any that are invalid or cut short.
  std::string convert(std::string_view& bytes) const;

 private:
  std::unique_ptr<void, decltype(&iconv_close)> iconv_;
};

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
  InputFile file_;
  std::uint64_t size_;
  std::optional<Converter> from_utf16_;
  std::string half_a_character_;
};

/// A name in UTF-8, from that or Windows-1252.
std::string decode_name(std::string_view name);

/// Ignoring the case of any letter.
bool same_name(std::string_view a, std::string_view b);

/// In any script.
bool has_a_letter(std::string_view text);

}  // namespace cudakit::text
