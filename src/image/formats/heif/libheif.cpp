#include "image/formats/heif/libheif.hpp"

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

void require_decoder(std::string_view type) {
  if (type != "hvc1" && type != "av01") return;
  const bool is_hevc = type == "hvc1";
  if (libheif().heif_have_decoder_for_format(is_hevc ? heif_compression_HEVC
                                                     : heif_compression_AV1) != 0)
    return;
  fail("libheif has no {} decoder; install its plugin (Debian's package is libheif-plugin-{})",
       is_hevc ? "HEVC" : "AV1", is_hevc ? "libde265" : "dav1d");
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
