// What every build knows of the formats whose libraries it may lack. Each is completed by its own
// folder or, where that is left out, by api/left_out.cpp.
#pragma once

#include <algorithm>

#include "image/format.hpp"

namespace cudakit {

inline bool is_tiff(Bytes file) {
  using namespace std::string_view_literals;
  constexpr std::array starts{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv};
  return std::ranges::count(starts, text_of(file).substr(0, 4)) > 0;
}

inline bool is_webp(Bytes file) {
  return file.size() >= 12 && text_of(file).starts_with("RIFF") &&
         text_of(file.subspan(8, 4)) == "WEBP";
}

constexpr ImageFormat known_of_tiff{.name = "TIFF",
                                    .extensions = {".tif", ".tiff"},
                                    .holds_alpha = true,
                                    .holds_16_bits = true,
                                    .holds_metadata = true};
constexpr ImageFormat known_of_webp{.name = "WebP",
                                    .extensions = {".webp"},
                                    .holds_alpha = true,
                                    .holds_metadata = true,
                                    .holds_grey = false,
                                    .is_shown_turned = false};
constexpr ImageFormat known_of_heic{
    .name = "HEIC", .extensions = {".heic", ".heif", ".hif"}, .is_lossy = true};
constexpr ImageFormat known_of_avif{.name = "AVIF", .extensions = {".avif"}, .is_lossy = true};

constexpr ImageFormat completed(ImageFormat format, decltype(format.recognises) recognises,
                                decltype(format.parse) parse,
                                decltype(format.encode) encode = nullptr,
                                decltype(format.edit_metadata) edit_metadata = nullptr) {
  format.recognises = recognises;
  format.parse = parse;
  format.encode = encode;
  format.edit_metadata = edit_metadata;
  return format;
}

}  // namespace cudakit
