// TIFF's structure: directories of tagged fields. libtiff's model of it loses whatever it does not
// know, so cudakit keeps the fields itself, as bytes, and leaves only the pixels to libtiff.
#pragma once

#include <tiff.h>

#include <memory>
#include <string>
#include <vector>

#include "base/buffer.hpp"
#include "image/metadata/tiff_block.hpp"

namespace cudakit::tiff {

/// How a file spells its numbers.
struct Dialect {
  bool is_big_endian = false;
  bool is_bigtiff = false;

  [[nodiscard]] std::size_t offset_size() const { return is_bigtiff ? 8 : 4; }
  [[nodiscard]] std::size_t header_size() const { return 2 * offset_size(); }
  [[nodiscard]] std::size_t field_count_size() const { return is_bigtiff ? 8 : 2; }
  [[nodiscard]] std::size_t field_size() const { return 4 + 2 * offset_size(); }
  [[nodiscard]] std::size_t directory_size(std::size_t fields) const {
    return field_count_size() + fields * field_size() + offset_size();
  }

  [[nodiscard]] std::uint64_t read(Bytes number) const;
  [[nodiscard]] std::string spell(std::uint64_t number, std::size_t size) const;
};

struct Field;

struct Directory {
  std::uint64_t offset = 0;  ///< In the file that it was read from.
  std::vector<Field> fields;
  bool is_listed = true;  ///< By its parent's field. Otherwise only the one before leads to it.
  bool has_next = false;

  [[nodiscard]] const Field* find(unsigned tag) const;
  [[nodiscard]] std::uint64_t number(unsigned tag, std::uint64_t otherwise) const;
  /// Empty if it is absent.
  [[nodiscard]] Bytes value(unsigned tag) const;

  void erase(unsigned tag);
  void set(Field field);
  /// Sets both the field of their offsets and that of their sizes.
  void set_blocks(unsigned offsets_tag, unsigned sizes_tag, std::vector<Bytes> blocks,
                  Dialect dialect);
};

struct Field {
  unsigned tag = 0;
  unsigned type = 0;
  Dialect dialect{};
  Bytes value{};
  std::shared_ptr<const std::string> storage{};  ///< Of a value that is not in a file.

  // The value of a field that has one of these is their offsets, which the writer works out.
  std::vector<Directory> children{};
  std::vector<Bytes> blocks{};

  std::uint64_t pinned_at = 0;  ///< For a value with offsets inside it, which must not move.

  static Field of_bytes(unsigned tag, unsigned type, std::string bytes, Dialect dialect);
  static Field of_numbers(unsigned tag, unsigned type, const std::vector<std::uint64_t>& numbers,
                          Dialect dialect);

  [[nodiscard]] std::size_t count() const { return value.size() / size_of_tiff_type(type); }
  /// The value at `index`, as an unsigned integer. Fails if there is none.
  [[nodiscard]] std::uint64_t number(std::size_t index) const;
};

}  // namespace cudakit::tiff
