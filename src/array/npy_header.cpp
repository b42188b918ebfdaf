#include "array/npy_header.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/errors.hpp"

namespace cudakit {
namespace {

constexpr std::size_t most_dimensions = 64;  // NumPy's own limit.

std::string_view kind_name(char kind) {
  switch (kind) {
    case 'b': return "bool";
    case 'i': return "integer";
    case 'u': return "unsigned integer";
    case 'f': return "float";
    case 'c': return "complex";
    case 'S':
    case 'U': return "string";
    case 'O': return "object";
    case 'M':
    case 'm': return "date or time";
    default: return "unknown";
  }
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
    count_bytes();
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
      header_.fortran_order = accept("True");
      if (!header_.fortran_order) expect("False");
    } else {
      malformed("it has an unknown key");
    }
  }

  void read_type() {
    if (accept("["))
      fail("{}: structured arrays are not supported; save one field as f32 or f64", name_);
    const std::string_view descr = quoted();
    header_.big_endian = descr.starts_with('>');
    const std::string_view code = descr.substr(descr.find_first_of("<>=|") == 0 ? 1 : 0);
    if (code != "f4" && code != "f8") {
      fail("{}: {} arrays ('{}') are not supported; save it as f32 or f64", name_,
           kind_name(code.empty() ? ' ' : code[0]), descr.substr(0, 32));
    }
    header_.dtype = code == "f4" ? DType::f32 : DType::f64;
  }

  void read_shape() {
    header_.shape.clear();
    expect("(");
    while (!accept(")")) {
      std::uint64_t length = 0;
      const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), length);
      if (error != std::errc()) malformed("the shape is not a list of lengths");
      text_.remove_prefix(static_cast<std::size_t>(end - text_.data()));
      header_.shape.push_back(length);
      if (header_.shape.size() > most_dimensions) {
        fail("{}: the array has over {} dimensions", name_, most_dimensions);
      }
      accept("L");  // Python 2 marked long integers.
      if (!accept(",") && !text_.starts_with(')')) malformed("expected , or )");
    }
  }

  void count_bytes() {
    if (std::ranges::count(header_.shape, 0) > 0) return;
    header_.data_bytes = size_of(header_.dtype);
    for (const std::uint64_t length : header_.shape) {
      if (__builtin_mul_overflow(header_.data_bytes, length, &header_.data_bytes)) {
        malformed("the shape is larger than any file");
      }
    }
  }

  std::string_view text_;
  std::string_view name_;
  NpyHeader header_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view dict, std::string_view name) {
  return DictParser(dict, name).parse();
}

std::string format_npy_header(DType dtype, const Shape& shape) {
  constexpr std::size_t preamble = npy_magic.size() + 4;
  constexpr std::size_t alignment = 64;
  std::string dict = fmt::format("{{'descr': '<f{}', 'fortran_order': False, 'shape': {}, }}",
                                 size_of(dtype), format_shape(shape));
  dict.resize(divide_up(preamble + dict.size() + 1, alignment) * alignment - preamble, ' ');
  dict.back() = '\n';
  return std::string(npy_magic) + '\1' + '\0' + static_cast<char>(dict.size() & 0xff) +
         static_cast<char>(dict.size() >> 8) + dict;
}

}  // namespace cudakit
