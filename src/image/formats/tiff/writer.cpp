#include "image/formats/tiff/writer.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"

namespace cudakit::tiff {
namespace {

class Writer {
 public:
  explicit Writer(Dialect dialect) : dialect_(dialect), end_(dialect.header_size()) {}

  Rope write(const std::vector<Directory>& chain) && {
    pin_values(chain);
    const std::uint64_t first = place_directories(chain)[0];
    std::string header = dialect_.is_big_endian ? "MM" : "II";
    header += dialect_.spell(dialect_.is_bigtiff ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
    if (dialect_.is_bigtiff) header += dialect_.spell(8, 2) + dialect_.spell(0, 2);
    parts_[0] = keep(bytes_of(header + spell_offset(first)));

    for (const auto& [offset, part] : parts_) {
      if (offset > rope_.size()) rope_.append(std::string(offset - rope_.size(), '\0'));
      rope_.refer(part);
    }
    if (!dialect_.is_bigtiff && rope_.size() > UINT32_MAX)
      fail("the result is over the 4 GiB that a TIFF can hold; make it a BigTIFF first");
    return std::move(rope_);
  }

 private:
  using Identity = std::pair<const std::uint8_t*, std::size_t>;

  Bytes keep(Bytes bytes) { return rope_.keep(Buffer::copy_of(bytes)); }

  [[nodiscard]] std::string spell_offset(std::uint64_t offset) const {
    return dialect_.spell(offset, dialect_.offset_size());
  }

  /// The end of a pinned value that these bytes would overlap; 0 if there is none.
  [[nodiscard]] std::uint64_t obstacle(std::uint64_t offset, std::size_t size) const {
    const auto found = pinned_starts_by_end_.upper_bound(offset);
    return found != pinned_starts_by_end_.end() && found->second < offset + size ? found->first : 0;
  }

  void pin_values(const std::vector<Directory>& directories) {
    for (const Directory& directory : directories) {
      for (const Field& field : directory.fields) {
        pin_values(field.children);
        const std::uint64_t offset = field.pinned_at;
        if (offset < dialect_.header_size() || obstacle(offset, field.value.size()) != 0) continue;
        pinned_starts_by_end_[offset + field.value.size()] = offset;
        placed_[{field.value.data(), field.value.size()}] = offset;
        parts_[offset] = keep(field.value);
      }
    }
  }

  std::uint64_t reserve(std::size_t size) {
    end_ += end_ % 2;
    while (const std::uint64_t past = obstacle(end_, size)) end_ = past + past % 2;
    return std::exchange(end_, end_ + size);
  }

  /// What was shared stays shared.
  std::uint64_t place(Bytes bytes, bool copy) {
    if (bytes.empty()) return 0;
    const auto [found, is_new] = placed_.try_emplace({bytes.data(), bytes.size()});
    if (is_new) {
      found->second = reserve(bytes.size());
      parts_[found->second] = copy ? keep(bytes) : bytes;
    }
    return found->second;
  }

  std::string spell_field(const Field& field) {
    std::vector<std::uint64_t> offsets = place_directories(field.children);
    for (const Bytes block : field.blocks) offsets.push_back(place(block, false));
    if (offsets.empty()) return spell_value(field);
    const bool is_ifd = field.type == TIFF_IFD || field.type == TIFF_IFD8;
    const unsigned type =
        dialect_.is_bigtiff ? (is_ifd ? TIFF_IFD8 : TIFF_LONG8) : (is_ifd ? TIFF_IFD : TIFF_LONG);
    // It is kept, so that no later value has its address.
    return spell_value(made_.emplace_back(Field::of_numbers(field.tag, type, offsets, dialect_)));
  }

  std::string spell_value(const Field& field) {
    std::string place_or_value = field.value.size() > dialect_.offset_size()
                                     ? spell_offset(place(field.value, true))
                                     : std::string(text_of(field.value));
    place_or_value.resize(dialect_.offset_size());
    return dialect_.spell(field.tag, 2) + dialect_.spell(field.type, 2) +
           spell_offset(field.count()) + place_or_value;
  }

  std::string spell_fields(const Directory& directory) {
    if (directory.fields.size() > UINT16_MAX) fail("it has more tags than a TIFF can hold");
    std::multimap<unsigned, std::string> by_tag;
    // The pixels go last, so that a reader finds the tags at the start of the file.
    for (const bool has_blocks : {false, true}) {
      for (const Field& field : directory.fields) {
        if (field.blocks.empty() != has_blocks) by_tag.emplace(field.tag, spell_field(field));
      }
    }
    std::string bytes = dialect_.spell(by_tag.size(), dialect_.field_count_size());
    for (const auto& [tag, entry] : by_tag) bytes += entry;
    return bytes;
  }

  /// Gives the offsets of those that are listed.
  std::vector<std::uint64_t> place_directories(const std::vector<Directory>& directories) {
    std::vector<std::uint64_t> offsets(directories.size() + 1);
    for (std::size_t k = 0; k < directories.size(); ++k)
      offsets[k] = reserve(dialect_.directory_size(directories[k].fields.size()));
    std::vector<std::uint64_t> listed;
    for (std::size_t k = 0; k < directories.size(); ++k) {
      const Directory& directory = directories[k];
      const std::uint64_t next = directory.has_next ? offsets[k + 1] : 0;
      parts_[offsets[k]] = keep(bytes_of(spell_fields(directory) + spell_offset(next)));
      if (directory.is_listed) listed.push_back(offsets[k]);
    }
    return listed;
  }

  Dialect dialect_;
  std::uint64_t end_;
  Rope rope_;
  std::map<std::uint64_t, Bytes> parts_;
  std::map<std::uint64_t, std::uint64_t> pinned_starts_by_end_;
  std::map<Identity, std::uint64_t> placed_;
  std::vector<Field> made_;
};

}  // namespace

Rope write_tree(const std::vector<Directory>& chain, Dialect dialect) {
  return Writer(dialect).write(chain);
}

}  // namespace cudakit::tiff
