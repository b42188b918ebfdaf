#pragma once

#include <optional>

#include "cpu/cpu_backend.hpp"
#include "cudakit/error.hpp"
#include "image/routes.hpp"

namespace cudakit::test {

inline Buffer transcode_small(Bytes file, const ImageFormat* target) {
  static ThreadPool pool(1);
  static cpu::CpuBackend backend(pool);
  static Log log(nullptr);
  const std::string name;
  // The size picks the job, so that the pixel stages and the editing of metadata get their share.
  const std::array<ImageEncoding, 4> encodings{
      {{.max_pixels = 1 << 16},
       {.max_pixels = 1 << 16, .strip = Strip::gps},
       {.max_pixels = 1 << 16, .strip = Strip::all},
       {.max_pixels = 1 << 16, .max_size = 9, .background = Rgb{1, 2, 3}}}};
  const ImageEncoding& encoding = encodings[file.size() % 4];
  Brightener brightener(
      file.size() % 3 == 0 ? Adjustment{.shadows = 2, .denoise = 5} : Adjustment{.exposure = 0.25},
      false);
  Report report;
  const auto image = parse_image(file, encoding.max_pixels);
  Buffer storage;
  return Buffer::copy_of(
      brighten_on_cpu(*image, target, {name, encoding, brightener, backend, pool, log, report})
          .flatten(storage));
}

/// Any file may be refused, but what cudakit writes it must be able to read again.
inline void exercise(Bytes file, const ImageFormat& format, const ImageFormat& other) {
  if (!format.recognises(file)) return;
  for (const ImageFormat* target : {&format, &other}) {
    std::optional<Buffer> written;
    try {
      written = transcode_small(file, target);
    } catch (const Error&) {
      return;
    }
    transcode_small(written->span(), nullptr);
  }
}

}  // namespace cudakit::test
