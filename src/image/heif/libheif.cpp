#include "image/heif/libheif.hpp"

#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit::heif {

const Library& libheif() {
  static const Library loaded = [] {
    Library library;
    library.heif_init(nullptr);  // If a plug-in fails to load, the others may still do.
    return library;
  }();
  return loaded;
}

void check(const heif_error& error) {
  if (error.code == heif_error_Ok) return;
  std::string_view message = error.message;
  message = message.substr(0, message.find('\n'));
  const bool is_unsupported =
      error.code == heif_error_Unsupported_feature || error.code == heif_error_Unsupported_filetype;
  fail("{}: {}", is_unsupported ? "libheif cannot read it" : "the file is damaged",
       printable(message));
}

}  // namespace cudakit::heif
