#include "image/png/frames.hpp"

#include <algorithm>

#include "cpu/png_filters.hpp"
#include "image/png/band_encoder.hpp"
#include "image/png/filtering.hpp"
#include "image/png/packing.hpp"
#include "image/png/zlib_stream.hpp"

namespace cudakit::png {
namespace {

template <class Inflate>
Pixels decode(const Layout& layout, const Inflate& inflate) {
  const std::size_t size = layout.filtered_size();
  Buffer filtered(size + cpu::unfilter_overread);
  std::ranges::fill(filtered.span().subspan(size), 0);
  inflate(filtered.span().first(size));
  return unpack(unfilter(std::move(filtered), layout), layout);
}

}  // namespace

Pixels decode_frame(const Frame& frame) {
  return decode(frame.layout, [&](auto rows) { inflate_exactly(frame.stream, rows); });
}

Pixels decode_frame(const Frame& frame, const ImageJob& job) {
  constexpr const char* warning = "it has extra image data after the last row, which is ignored";
  return decode(frame.layout, [&](auto rows) {
    if (inflate_with_surplus(frame.stream, rows) &&
        std::ranges::count(job.report.warnings, warning) == 0)
      job.warn(warning);
  });
}

Rope encode_frame(Pixels pixels, const Layout& layout, const ImageJob& job) {
  // An image this large would hold up the end of a batch, or be alone in the memory budget.
  constexpr std::size_t always_in_pieces = 64 << 20;
  const Compression effort = job.encoding.compression;
  Buffer packed = pack(std::move(pixels), layout);
  if (job.gpu_encoder != nullptr) {
    if (auto stream = job.gpu_encoder->encode(packed, layout, job.pool, job.report)) {
      job.log.write(LogLevel::detail, "gpu      {}, decoded on the CPU", job.name);
      return std::move(*stream);
    }
  }
  const Buffer filtered = filter(packed, layout, effort, job.pool);
  packed = {};
  return compress(filtered.span(), effort,
                  job.has_cores_to_spare || filtered.size() > always_in_pieces, job.pool);
}

}  // namespace cudakit::png
