#include "array/text/encoding.hpp"

#include <algorithm>
#include <bit>
#include <clocale>
#include <cwctype>
#include <memory>
#include <optional>

#include "base/errors.hpp"

namespace cudakit::text {
namespace {

[[noreturn]] void fail_binary() {
  fail("it is neither .npy nor text; for bare binary values, give --format raw and --dtype");
}

Converter open_converter(const char* from, const char* to) {
  iconv_t opened = iconv_open(to, from);
  return {reinterpret_cast<std::intptr_t>(opened) == -1 ? nullptr : opened, iconv_close};
}

std::optional<std::string> convert(std::string_view text, const char* from, const char* to) {
  const Converter converter = open_converter(from, to);
  if (!converter) return std::nullopt;
  std::string converted(4 * text.size(), '\0');
  char* in = const_cast<char*>(text.data());  // iconv only reads it.
  char* out = converted.data();
  std::size_t in_left = text.size();
  std::size_t out_left = converted.size();
  if (!text.empty() && iconv(converter.get(), &in, &in_left, &out, &out_left) == SIZE_MAX)
    return std::nullopt;
  converted.resize(converted.size() - out_left);
  return converted;
}

std::wstring folded(std::string_view name) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const std::string wide = convert(decode_name(name), "UTF-8", "WCHAR_T").value_or("");
  std::wstring letters(wide.size() / sizeof(wchar_t), L'\0');
  std::ranges::copy(wide, reinterpret_cast<char*>(letters.data()));
  for (wchar_t& letter : letters) {
    const auto code = std::bit_cast<wint_t>(letter);
    letter =
        static_cast<wchar_t>(unicode != nullptr ? towlower_l(code, unicode) : std::towlower(code));
  }
  return letters;
}

}  // namespace

DecodedFile::DecodedFile(InputFile file)
    : file_(std::move(file)), size_(file_.remaining().value_or(0)) {
  const std::string start(text_of(file_.peek(4096)));
  const bool marked = start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff");
  const bool little = start.starts_with("\xff\xfe") || (start.size() > 1 && start[1] == '\0');
  if (marked || little || start.starts_with('\0')) {
    // With no mark, only line ends tell UTF-16 from binary data.
    if (!marked && start.find_first_of("\r\n") == std::string::npos) fail_binary();
    from_utf16_ = open_converter(little ? "UTF-16LE" : "UTF-16BE", "UTF-8");
    if (!from_utf16_) fail("it is UTF-16, which this system cannot convert; save it as UTF-8");
  }
  const std::size_t utf8_mark = start.starts_with("\xef\xbb\xbf") ? 3 : 0;
  file_.read(Buffer(marked ? 2 : utf8_mark).span());
}

std::size_t DecodedFile::read(std::span<std::uint8_t> into) {
  const std::size_t size = from_utf16_ ? read_utf16(into) : file_.read(into);
  if (text_of(into.first(size)).find('\0') != std::string_view::npos) fail_binary();
  return size;
}

std::size_t DecodedFile::read_utf16(std::span<std::uint8_t> into) {
  // Two bytes become at most three, so all of it has room.
  const Buffer raw(std::min<std::size_t>(into.size() / 2, 1 << 18));
  const std::size_t kept = half_a_character_.copy(raw.as<char>(), raw.size());
  const std::size_t fresh = file_.read(raw.span().subspan(kept));
  char* in = raw.as<char>();
  char* out = reinterpret_cast<char*>(into.data());
  std::size_t in_left = kept + fresh;
  std::size_t out_left = into.size();
  const bool stuck = iconv(from_utf16_.get(), &in, &in_left, &out, &out_left) == SIZE_MAX;
  if (stuck && (errno != EINVAL || out_left == into.size())) fail_binary();
  half_a_character_.assign(in, in_left);
  return into.size() - out_left;
}

double DecodedFile::share_read() const {
  if (size_ == 0) return 0;
  return 1 - static_cast<double>(file_.remaining().value_or(0)) / static_cast<double>(size_);
}

std::string decode_name(std::string_view name) {
  if (convert(name, "UTF-8", "WCHAR_T")) return std::string(name);
  return convert(name, "WINDOWS-1252", "UTF-8").value_or("?");
}

bool same_name(std::string_view a, std::string_view b) {
  return folded(a) == folded(b);
}

}  // namespace cudakit::text
