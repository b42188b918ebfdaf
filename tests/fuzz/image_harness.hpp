#pragma once

#include <optional>

#include "cpu/cpu_backend.hpp"
#include "cudakit/error.hpp"
#include "image/routes.hpp"

namespace cudakit::test {

/// `job` is any number. It gives the pixel stages and the editing of metadata their share.
inline Buffer transcode_small(Bytes file, const ImageFormat* target, std::size_t job) {
  static ThreadPool pool(1);
  static cpu::CpuBackend backend(pool);
  static Log log(nullptr);
  const std::string name;
  const std::array<ImageEncoding, 4> encodings{
      {{.max_pixels = 1 << 16},
       {.max_pixels = 1 << 16, .strip = Strip::gps},
       {.max_pixels = 1 << 16, .strip = Strip::all},
       {.max_pixels = 1 << 16, .max_size = 9, .background = Rgb{1, 2, 3}}}};
  const ImageEncoding& encoding = encodings[job % 4];
  // With no adjustment, the metadata is edited in the file's own bytes.
  const std::array<Adjustment, 3> adjustments{
      {{.shadows = 2, .denoise = 5}, {.exposure = 0.25}, {.factor = 1}}};
  Brightener brightener(adjustments[job % 3], false);
  Report report;
  const auto image = parse_image(file, encoding.max_pixels);
  Buffer storage;
  return Buffer::copy_of(
      brighten_on_cpu(*image, target, {name, encoding, brightener, backend, pool, log, report})
          .flatten(storage));
}

/// Any file may be refused, but a job must be able to read again what it wrote. Another job need
/// not: one that changes only a palette does not look at the pixels.
inline void exercise(Bytes file, const ImageFormat& format, const ImageFormat& other) {
  if (!format.recognises(file)) return;
  for (const ImageFormat* target : {&format, &other}) {
    std::optional<Buffer> written;
    try {
      written = transcode_small(file, target, file.size());
    } catch (const Error&) {
      return;
    }
    transcode_small(written->span(), nullptr, file.size());
  }
}

}  // namespace cudakit::test
