#include "image/preview/mark.hpp"

#include "base/byte_order.hpp"
#include "base/files/input_file.hpp"
#include "cudakit/error.hpp"

namespace cudakit::sheet {

namespace {

constexpr std::size_t mark_lies_within = 256;

}  // namespace

std::string mark() {
  constexpr unsigned software_tag = 0x0131;
  constexpr unsigned text_type = 2;
  const std::string name("cudakit preview\0", 16);
  // The header, a directory of one entry, no next directory, and the entry's text.
  return "MM" + big_endian(42, 2) + big_endian(8, 4) + big_endian(1, 2) +
         big_endian(software_tag, 2) + big_endian(text_type, 2) + big_endian(name.size(), 4) +
         big_endian(26, 4) + big_endian(0, 4) + name;
}

bool is_sheet(Bytes file) {
  static const std::string sought = mark();
  return text_of(file).substr(0, mark_lies_within).find(sought) != std::string_view::npos;
}

bool is_sheet(const std::string& path) try {
  return identify_file(path) && is_sheet(InputFile(path).peek(mark_lies_within));
} catch (const Error&) {
  return false;
}

}  // namespace cudakit::sheet
