#include "image/formats/tiff/reader.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "image/formats/optional_formats.hpp"

namespace cudakit::tiff {
namespace {

using namespace std::string_view_literals;

bool points_to_directories(const Field& field) {
  constexpr std::array<unsigned, 5> tags{TIFFTAG_SUBIFD, TIFFTAG_EXIFIFD, TIFFTAG_GPSIFD,
                                         TIFFTAG_INTEROPERABILITYIFD, TIFFTAG_GLOBALPARAMETERSIFD};
  return field.type == TIFF_IFD || field.type == TIFF_IFD8 ||
         std::ranges::count(tags, field.tag) > 0;
}

/// The offsets in these makers' notes count from the note. Most others' count from the file.
bool can_move(Bytes maker_note) {
  constexpr std::array starts{"Nikon\0\2"sv, "Apple iOS"sv, "FUJIFILM"sv,
                              "OLYMPUS\0"sv, "OM SYSTEM"sv, "PENTAX \0"sv};
  return std::ranges::any_of(
      starts, [&](std::string_view start) { return text_of(maker_note).starts_with(start); });
}

class Reader {
 public:
  explicit Reader(Bytes file) : file_(file), allowance_(4 * file.size()) {
    if (!is_tiff(file)) fail("it has no TIFF header");
    dialect_.is_big_endian = file[0] == 'M';
    dialect_.is_bigtiff = dialect_.read(file.subspan(2, 2)) == TIFF_VERSION_BIG;
    tree_.dialect = dialect_;
    const Bytes header = part_of(file, 0, dialect_.header_size(), "its header");
    tree_.extents.push_back(header);
    first_ = dialect_.read(header.last(dialect_.offset_size()));
  }

  Tree read_all() && {
    append_chain(tree_.chain, first_, 0);
    return std::move(tree_);
  }

  Tree read_first() && {
    read_directory(tree_.chain.emplace_back(), first_, 0);
    return std::move(tree_);
  }

 private:
  /// Directories and values may overlap, so a small file could describe a vast tree.
  void spend(std::size_t bytes) {
    if (bytes > allowance_) {
      allowance_ = 0;
      fail("the TIFF is damaged: its tags hold more than the file could");
    }
    allowance_ -= bytes;
  }

  void append_chain(std::vector<Directory>& chain, std::uint64_t offset, unsigned depth) {
    for (bool is_first = true; offset != 0; is_first = false) {
      if (!images_.insert(offset).second) fail("the TIFF is damaged: its pages form a loop");
      Directory& directory = chain.emplace_back();
      directory.is_listed = is_first;
      offset = read_directory(directory, offset, depth);
    }
  }

  /// Gives the offset of the next.
  std::uint64_t read_directory(Directory& directory, std::uint64_t offset, unsigned depth) {
    constexpr unsigned deepest = 4;
    constexpr std::string_view what = "a directory of tags";
    if (depth > deepest || offset < dialect_.header_size())
      fail("the TIFF is damaged: {} is misplaced", what);
    const std::size_t start = dialect_.field_count_size();
    const std::uint64_t count = dialect_.read(part_of(file_, offset, start, what));
    if (count > UINT16_MAX) fail("the TIFF is damaged: {} has {} of them", what, count);
    const Bytes whole = part_of(file_, offset, dialect_.directory_size(count), what);
    spend(whole.size());
    tree_.extents.push_back(whole);
    directory.offset = offset;
    for (std::size_t k = 0; k < count; ++k) {
      const Bytes entry = whole.subspan(start + k * dialect_.field_size(), dialect_.field_size());
      add_field(directory, entry, depth);
    }
    const std::uint64_t next = dialect_.read(whole.last(dialect_.offset_size()));
    directory.has_next = next != 0;
    return next;
  }

  void add_field(Directory& directory, Bytes entry, unsigned depth) {
    Field field{static_cast<unsigned>(dialect_.read(entry.first(2))),
                static_cast<unsigned>(dialect_.read(entry.subspan(2, 2))), dialect_};
    try {
      read_value(field, entry);
      if (field.tag == TIFFTAG_SUBIFD) {
        read_sub_images(field, depth + 1);
      } else if (points_to_directories(field)) {
        read_children(field, depth + 1);
      }
      directory.fields.push_back(std::move(field));
    } catch (const Error&) {
      if (field.tag == TIFFTAG_SUBIFD || allowance_ == 0) throw;
      tree_.damaged_tags.push_back(field.tag);
    }
  }

  void read_value(Field& field, Bytes entry) {
    const std::uint64_t count = dialect_.read(entry.subspan(4, dialect_.offset_size()));
    if (size_of_tiff_type(field.type) == 0 || count > file_.size())
      fail("the TIFF is damaged: its tag {} has no valid type or count", field.tag);
    const std::size_t size = count * size_of_tiff_type(field.type);
    const Bytes place = entry.last(dialect_.offset_size());
    if (size <= place.size()) {
      field.value = place.first(size);
      return;
    }
    const std::uint64_t offset = dialect_.read(place);
    field.value = part_of(file_, offset, size, "a tag's value");
    if (field.tag == EXIFTAG_MAKERNOTE && !can_move(field.value)) field.pinned_at = offset;
    if (!values_.emplace(offset, size).second) return;  // Pages may share a profile.
    spend(size);
    tree_.extents.push_back(field.value);
  }

  void read_children(Field& field, unsigned depth) {
    for (std::size_t k = 0; k < field.count(); ++k) {
      if (field.number(k) == 0) continue;
      Directory& child = field.children.emplace_back();
      read_directory(child, field.number(k), depth);
      child.has_next = false;
    }
  }

  /// Writers list these, or chain them, or both.
  void read_sub_images(Field& field, unsigned depth) {
    std::map<std::uint64_t, std::size_t> index_at;
    for (std::size_t k = 0; k < field.count(); ++k) {
      if (const auto found = index_at.find(field.number(k)); found != index_at.end()) {
        field.children[found->second].is_listed = true;
        continue;
      }
      append_chain(field.children, field.number(k), depth);
      for (std::size_t index = index_at.size(); index < field.children.size(); ++index)
        index_at[field.children[index].offset] = index;
    }
  }

  Bytes file_;
  std::size_t allowance_;
  Dialect dialect_;
  std::uint64_t first_;
  Tree tree_;
  std::set<std::uint64_t> images_;
  std::set<std::pair<std::uint64_t, std::size_t>> values_;
};

}  // namespace

Bytes part_of(Bytes file, std::uint64_t offset, std::uint64_t size, std::string_view what) {
  if (offset > file.size() || size > file.size() - offset)
    fail("the TIFF is cut short or damaged: {} lies past the end of the file", what);
  return file.subspan(offset, size);
}

Tree read_tree(Bytes file) {
  return Reader(file).read_all();
}

Tree read_exif_tree(Bytes exif) {
  return Reader(exif).read_first();
}

}  // namespace cudakit::tiff
