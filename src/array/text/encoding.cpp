#include "array/text/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <bit>
#include <clocale>
#include <cwctype>
#include <memory>
#include <optional>

#include "base/errors.hpp"

namespace cudakit::text {
namespace {

std::optional<std::string> convert(std::string_view text, const char* from, const char* to) {
  iconv_t opened = iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) return std::nullopt;
  const std::unique_ptr<void, decltype(&iconv_close)> converter(opened, iconv_close);
  std::string converted(4 * text.size(), '\0');
  char* in = const_cast<char*>(text.data());  // iconv only reads it.
  char* out = converted.data();
  std::size_t in_left = text.size();
  std::size_t out_left = converted.size();
  if (!text.empty() && iconv(opened, &in, &in_left, &out, &out_left) == SIZE_MAX)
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

std::string_view decode(Bytes file, std::string& storage) {
  std::string_view text = text_of(file);
  const bool little = text.starts_with("\xff\xfe") || (text.size() > 1 && text[1] == '\0');
  if (little || text.starts_with("\xfe\xff") || text.starts_with('\0')) {
    const bool marked = text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
    storage =
        convert(text, little ? "UTF-16LE" : "UTF-16BE", "UTF-8").value_or(std::string(1, '\0'));
    // With no mark, only line ends tell UTF-16 from binary data.
    if (!marked && storage.find_first_of("\r\n") == std::string::npos) storage = '\0';
    text = storage;
  }
  if (text.find('\0') != std::string_view::npos) {
    fail("it is neither .npy nor text; for bare binary values, give --format raw and --dtype");
  }
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

std::string decode_name(std::string_view name) {
  if (convert(name, "UTF-8", "WCHAR_T")) return std::string(name);
  return convert(name, "WINDOWS-1252", "UTF-8").value_or("?");
}

bool same_name(std::string_view a, std::string_view b) {
  return folded(a) == folded(b);
}

}  // namespace cudakit::text
