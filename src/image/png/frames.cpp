#include "image/png/frames.hpp"

#include <algorithm>

#include "cpu/png_filters.hpp"
#include "image/png/band_encoder.hpp"
#include "image/png/filtering.hpp"
#include "image/png/packing.hpp"
#include "image/png/zlib_stream.hpp"

namespace cudakit::png {

Pixels decode_frame(const Frame& frame) {
  const std::size_t size = frame.layout.filtered_size();
  Buffer filtered(size + cpu::unfilter_overread);
  std::ranges::fill(filtered.span().subspan(size), 0);
  inflate_exactly(frame.stream, filtered.span().first(size));
  return unpack(unfilter(std::move(filtered), frame.layout), frame.layout);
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
