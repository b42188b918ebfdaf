#include "image/formats/tiff/directory.hpp"

#include <algorithm>
#include <array>

#include "base/byte_order.hpp"
#include "base/errors.hpp"

namespace cudakit::tiff {

std::uint64_t Dialect::read(Bytes number) const {
  std::uint64_t value = 0;
  for (std::size_t k = 0; k < number.size(); ++k)
    value = value << 8 | number[is_big_endian ? k : number.size() - 1 - k];
  return value;
}

std::string Dialect::spell(std::uint64_t number, std::size_t size) const {
  std::string bytes = big_endian(number, size);
  if (!is_big_endian) std::ranges::reverse(bytes);
  return bytes;
}

Field Field::of_bytes(unsigned tag, unsigned type, std::string bytes, Dialect dialect) {
  const auto storage = std::make_shared<const std::string>(std::move(bytes));
  return {tag, type, dialect, bytes_of(*storage), storage};
}

Field Field::of_numbers(unsigned tag, unsigned type, const std::vector<std::uint64_t>& numbers,
                        Dialect dialect) {
  std::string bytes;
  for (const std::uint64_t number : numbers)
    bytes += dialect.spell(number, size_of_tiff_type(type));
  return of_bytes(tag, type, std::move(bytes), dialect);
}

std::uint64_t Field::number(std::size_t index) const {
  if (index >= count()) fail("the TIFF is damaged: its tag {} has too few values", tag);
  const std::size_t size = size_of_tiff_type(type);
  return dialect.read(value.subspan(index * size, size));
}

const Field* Directory::find(unsigned tag) const {
  const auto found = std::ranges::find(fields, tag, &Field::tag);
  return found == fields.end() ? nullptr : &*found;
}

std::uint64_t Directory::number(unsigned tag, std::uint64_t otherwise) const {
  const Field* field = find(tag);
  return field == nullptr || field->value.empty() ? otherwise : field->number(0);
}

Bytes Directory::value(unsigned tag) const {
  const Field* field = find(tag);
  return field == nullptr ? Bytes() : field->value;
}

void Directory::erase(unsigned tag) {
  std::erase_if(fields, [&](const Field& field) { return field.tag == tag; });
}

void Directory::set(Field field) {
  erase(field.tag);
  fields.push_back(std::move(field));
}

void Directory::set_blocks(unsigned offsets_tag, unsigned sizes_tag, std::vector<Bytes> blocks,
                           Dialect dialect) {
  const unsigned type = dialect.is_bigtiff ? TIFF_LONG8 : TIFF_LONG;
  std::vector<std::uint64_t> sizes(blocks.size());
  std::ranges::transform(blocks, sizes.begin(), &Bytes::size);
  set(Field::of_numbers(sizes_tag, type, sizes, dialect));
  set({.tag = offsets_tag, .type = type, .dialect = dialect, .blocks = std::move(blocks)});
}

}  // namespace cudakit::tiff
