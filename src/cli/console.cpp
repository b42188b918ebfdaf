#include "cli/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/environment.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"

namespace cudakit::cli {

void print(const std::string& text) {
  write_all(STDOUT_FILENO, bytes_of(text), "stdout");
}

void print(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  print(text);
}

std::size_t columns_of(int descriptor) {
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 40U;
}

Style style_of(int descriptor) {
  if (isatty(descriptor) == 0 || from_environment("TERM") == "dumb") return {};
  std::string locale;
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (locale.empty()) locale = lower_case(from_environment(name));
  }
  return {locale.find("utf") != std::string::npos, from_environment("NO_COLOR").empty()};
}

}  // namespace cudakit::cli
