#include "array/text/encoding.hpp"

#include <algorithm>
#include <clocale>
#include <cwctype>
#include <vector>

#include "base/errors.hpp"

namespace cudakit::text {
namespace {

[[noreturn]] void fail_binary() {
  fail("it is neither .npy nor text; for bare binary values, give @format raw and @dtype");
}

void require_text(Bytes bytes) {
  if (text_of(bytes).find('\0') != std::string_view::npos) fail_binary();
}

iconv_t open_iconv(const char* from, const char* to) {
  iconv_t opened = iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) fail_system(from, "be decoded on this system");
  return opened;
}

locale_t unicode() {
  static const locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  static const locale_t ascii = newlocale(LC_CTYPE_MASK, "C", nullptr);
  return locale != nullptr ? locale : ascii;  // Older systems lack it.
}

std::vector<wint_t> lower_case_characters(std::string_view name) {
  const std::string decoded = decode_name(name);
  std::string_view bytes = decoded;
  const std::string wide = Converter("UTF-8", "WCHAR_T").convert(bytes);
  std::vector<wint_t> characters(wide.size() / sizeof(wint_t));
  std::ranges::copy(wide, reinterpret_cast<char*>(characters.data()));
  for (wint_t& character : characters) character = towlower_l(character, unicode());
  return characters;
}

}  // namespace

Converter::Converter(const char* from, const char* to)
    : iconv_(open_iconv(from, to), iconv_close) {}

std::string Converter::convert(std::string_view& bytes) const {
  std::string converted(4 * bytes.size(), '\0');
  char* in = const_cast<char*>(bytes.data());  // iconv only reads it.
  char* out = converted.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = converted.size();
  iconv(iconv_.get(), &in, &in_left, &out, &out_left);
  bytes.remove_prefix(bytes.size() - in_left);
  converted.resize(converted.size() - out_left);
  return converted;
}

DecodedFile::DecodedFile(InputFile file)
    : file_(std::move(file)), size_(file_.remaining().value_or(0)) {
  const std::string_view start = text_of(file_.peek(4096));
  // iconv must be told the encoding. With no mark, UTF-16 shows in a first character that is ASCII.
  const std::size_t zero = start.find('\0');
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    from_utf16_.emplace("UTF-16", "UTF-8");
  } else if (zero < 2 && start.find_first_of("\r\n") != std::string_view::npos) {
    from_utf16_.emplace(zero == 0 ? "UTF-16BE" : "UTF-16LE", "UTF-8");
  } else if (start.starts_with("\xef\xbb\xbf")) {
    file_.read(Buffer(3).span());
  }
}

std::size_t DecodedFile::read(std::span<std::uint8_t> into) {
  if (!from_utf16_) return file_.read(into, require_text);
  // Two bytes of UTF-16 become at most three, so half of `into` leaves room for all.
  std::size_t size = file_.read(into.first(into.size() / 2));
  const std::string raw = half_a_character_ + std::string(text_of(into.first(size)));
  std::string_view rest = raw;
  size = from_utf16_->convert(rest).copy(reinterpret_cast<char*>(into.data()), into.size());
  if (size == 0 && !rest.empty()) fail_binary();
  half_a_character_ = rest;
  require_text(into.first(size));
  return size;
}

double DecodedFile::share_read() const {
  if (size_ == 0) return 0;
  return 1 - static_cast<double>(file_.remaining().value_or(0)) / static_cast<double>(size_);
}

std::string decode_name(std::string_view name) {
  std::string_view rest = name;
  Converter("UTF-8", "WCHAR_T").convert(rest);
  return rest.empty() ? std::string(name)
                      : Converter("WINDOWS-1252", "UTF-8//IGNORE").convert(name);
}

bool same_name(std::string_view a, std::string_view b) {
  return lower_case_characters(a) == lower_case_characters(b);
}

bool has_a_letter(std::string_view text) {
  return std::ranges::any_of(lower_case_characters(text), [](wint_t character) {
    return iswalpha_l(character, unicode()) != 0;
  });
}

}  // namespace cudakit::text
