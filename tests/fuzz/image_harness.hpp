#pragma once

#include <optional>

#include "cpu/cpu_backend.hpp"
#include "cudakit/error.hpp"
#include "image/routes.hpp"

namespace cudakit::test {

inline Buffer transcode_small(Bytes file, const ImageFormat* target) {
  static ThreadPool pool(1);
  static cpu::CpuBackend backend(pool);
  static Brightener brightener(Adjustment{.exposure = 0.25}, false);
  static Log log(nullptr);
  const std::string name;
  const ImageEncoding encoding{.max_pixels = 1 << 16};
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
