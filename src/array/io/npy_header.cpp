#include "array/io/npy_header.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "base/byte_order.hpp"
#include "base/errors.hpp"

namespace cudakit {
namespace {

constexpr std::size_t longest_header = 1 << 20;

std::string_view kind_name(char kind) {
  switch (kind) {
    case 'f': return "long double";
    case 'V': return "structured";
    case 'c': return "complex";
    case 'S':
    case 'U': return "string";
    case 'O': return "pickled object";
    case 'M':
    case 'm': return "date or time";
    default: return "unknown";
  }
}

std::string code_of(DType dtype) {
  return fmt::format("{}{}", kind_of(dtype), size_of(dtype));
}

class DictParser {
 public:
  DictParser(std::string_view text, std::string_view name) : text_(text), name_(name) {}

  NpyHeader parse() {
    std::set<std::string_view> keys;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      keys.insert(key);
      expect(":");
      read_value(key);
      if (!accept(",") && !text_.starts_with('}')) malformed("expected , or }");
    }
    if (keys.size() != 3) malformed("it needs descr, fortran_order and shape");
    check_size();
    return header_;
  }

 private:
  [[noreturn]] void malformed(std::string_view cause) const {
    fail("{}: the .npy header is malformed: {}", name_, cause);
  }

  void skip_spaces() {
    text_.remove_prefix(std::min(text_.find_first_not_of(" \t\r\n"), text_.size()));
  }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!text_.starts_with(token)) return false;
    text_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(fmt::format("expected {}", token));
  }

  std::string_view quoted() {
    const bool single = accept("'");
    if (!single) expect("\"");
    const std::size_t end = text_.find(single ? '\'' : '"');
    if (end == std::string_view::npos) malformed("a string has no end");
    const std::string_view contents = text_.substr(0, end);
    text_.remove_prefix(end + 1);
    return contents;
  }

  void read_value(std::string_view key) {
    if (key == "descr") {
      read_type();
    } else if (key == "shape") {
      read_shape();
    } else if (key == "fortran_order") {
      header_.outline.fortran_order = accept("True");
      if (!header_.outline.fortran_order) expect("False");
    } else {
      malformed("it has an unknown key");
    }
  }

  void read_type() {
    if (accept("["))
      fail("{}: structured arrays are not supported; save one field on its own", name_);
    const std::string_view descr = quoted();
    header_.big_endian = descr.starts_with('>');
    const std::string_view code = descr.substr(descr.find_first_of("<>=|") == 0 ? 1 : 0);
    const auto* known = std::ranges::find_if(
        type_facts, [&](const TypeFacts& type) { return code == code_of(type.dtype); });
    if (known == type_facts.end()) {
      fail("{}: {} arrays ('{}') are not supported; save it as integers or floats of up to 64 bits",
           name_, kind_name(code.empty() ? ' ' : code[0]), descr.substr(0, 32));
    }
    header_.outline.dtype = known->dtype;
  }

  void read_shape() {
    header_.outline.shape.clear();
    expect("(");
    while (!accept(")")) {
      std::uint64_t length = 0;
      const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), length);
      if (error != std::errc()) malformed("the shape is not a list of lengths");
      text_.remove_prefix(static_cast<std::size_t>(end - text_.data()));
      header_.outline.shape.push_back(length);
      if (header_.outline.shape.size() > most_dimensions) {
        fail("{}: the array is over the limit of {} dimensions", name_, most_dimensions);
      }
      accept("L");  // Python 2 marked long integers.
      if (!accept(",") && !text_.starts_with(')')) malformed("expected , or )");
    }
  }

  void check_size() {
    Outline& outline = header_.outline;
    const bool empty = std::ranges::count(outline.shape, 0) > 0;
    if (empty || std::ranges::count(outline.shape, 1) + 1 >= std::ssize(outline.shape)) {
      outline.fortran_order = false;
    }
    if (!is_addressable(outline.shape)) malformed("the shape is larger than any file");
  }

  std::string_view text_;
  std::string_view name_;
  NpyHeader header_;
};

}  // namespace

NpyHeader read_npy_header(InputFile& file) {
  const auto read_part = [&](std::size_t size) {
    Buffer part(size);
    if (file.read(part.span()) < size)
      fail("{}: the file is cut short, inside its header", file.name());
    return part;
  };
  std::array<std::uint8_t, npy_magic.size()> magic{};
  if (file.read(magic) == 0) fail("{}: the file is empty", file.name());
  if (text_of(magic) != npy_magic)
    fail("{}: not a .npy file; save it with numpy.save", file.name());
  const Buffer version = read_part(2);
  const std::uint8_t major = version.data()[0];
  if (major < 1 || major > 3) {
    fail("{}: .npy version {}.{} is not supported; 1 to 3 are", file.name(), major,
         version.data()[1]);
  }
  const std::size_t length_bytes = major == 1 ? 2 : 4;
  const std::uint32_t length = read_little(read_part(length_bytes).span(), 0, length_bytes);
  if (length > longest_header) fail("{}: the .npy header is over the limit of 1 MiB", file.name());
  return DictParser(text_of(read_part(length).span()), file.name()).parse();
}

std::string format_npy_header(const Outline& outline) {
  constexpr std::size_t preamble = npy_magic.size() + 4;
  constexpr std::size_t alignment = 64;
  std::string dict = fmt::format("{{'descr': '{}{}', 'fortran_order': {}, 'shape': {}, }}",
                                 size_of(outline.dtype) == 1 ? '|' : '<', code_of(outline.dtype),
                                 outline.fortran_order ? "True" : "False", format_shape(outline));
  dict.resize(divide_up(preamble + dict.size() + 1, alignment) * alignment - preamble, ' ');
  dict.back() = '\n';
  return std::string(npy_magic) + '\1' + '\0' + static_cast<char>(dict.size() & 0xff) +
         static_cast<char>(dict.size() >> 8) + dict;
}

}  // namespace cudakit
