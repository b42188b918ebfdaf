#include "image/formats/png/frames.hpp"

#include <algorithm>

#include "cpu/png_filters.hpp"
#include "image/formats/png/band_encoder.hpp"
#include "image/formats/png/filtering.hpp"
#include "image/formats/png/on_device.hpp"
#include "image/formats/png/packing.hpp"
#include "image/formats/png/zlib_stream.hpp"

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
  return decode(frame.layout, [&](auto rows) {
    if (inflate_with_surplus(frame.stream, rows)) job.warn(surplus_warning);
  });
}

Rope encode_frame(Pixels pixels, const Layout& layout, const ImageJob& job) {
  // An image this large would hold up the end of a batch, or be alone in the memory budget.
  constexpr std::size_t always_in_pieces = 64 << 20;
  const Compression effort = job.encoding.compression;
  Buffer packed = pack(std::move(pixels), layout);
  std::optional<Rope> stream;
  if (job.gpu != nullptr && device_codec.can_write(job.encoding) && suits_gpu(layout)) {
    job.gpu->use([&](gpu::CodecLane& lane) {
      stream = encode_in_bands(packed, layout, lane, job.pool, job.report);
    });
  }
  if (stream) {
    job.log.write(LogLevel::detail, "gpu      {}, decoded on the CPU", job.name);
    return std::move(*stream);
  }
  const Buffer filtered = filter(packed, layout, effort, job.pool);
  packed = {};
  return compress(filtered.span(), effort,
                  job.has_cores_to_spare || filtered.size() > always_in_pieces, job.pool);
}

}  // namespace cudakit::png
