#include "image/formats/png/frames.hpp"

#include <algorithm>

#include "base/threads/pipeline.hpp"
#include "cpu/png_filters.hpp"
#include "image/formats/png/band_encoder.hpp"
#include "image/formats/png/filtering.hpp"
#include "image/formats/png/on_device.hpp"
#include "image/formats/png/packing.hpp"
#include "image/formats/png/zlib_stream.hpp"

namespace cudakit::png {
namespace {

Buffer allocate_filtered(const Layout& layout) {
  Buffer filtered(layout.filtered_size() + cpu::unfilter_overread);
  std::ranges::fill(filtered.span().last(cpu::unfilter_overread), 0);
  return filtered;
}

Pixels pixels_of(Buffer filtered, const Layout& layout) {
  return unpack(unfilter(std::move(filtered), layout), layout);
}

/// One thread inflates while another unfilters. Nothing at the least irregularity: the verdict is
/// libdeflate's, which cannot give a stream in parts.
std::optional<Pixels> decode_overlapped(const Frame& frame) try {
  constexpr std::size_t part_bytes = 1 << 17;
  const Layout& layout = frame.layout;
  const std::size_t row_bytes = layout.filtered_size() / layout.shape.height;
  const std::size_t part_rows = divide_up(part_bytes, row_bytes);
  StreamInflater inflater(frame.stream);
  Buffer packed(layout.packed_size() + cpu::unfilter_overread);
  struct Part {
    std::vector<std::uint8_t> bytes;
    std::size_t first_row;
    std::size_t size;
  };
  std::array<Part, 2> parts{};
  std::size_t next_row = 0;
  const auto inflate = [&](std::size_t lane) {
    Part& part = parts[lane];
    const std::size_t rows = std::min(part_rows, layout.shape.height - next_row);
    part.first_row = std::exchange(next_row, next_row + rows);
    part.size = rows * row_bytes;
    part.bytes.resize(part.size + cpu::unfilter_overread);
    inflater.fill(std::span(part.bytes).first(part.size));
    return rows > 0;
  };
  run_pipeline(parts.size(), {inflate, [](std::size_t) {},
                              [&](std::size_t lane) {
                                unfilter_rows(Bytes(parts[lane].bytes).first(parts[lane].size),
                                              parts[lane].first_row, layout, packed);
                              }});
  inflater.finish();
  packed.resize(layout.packed_size());
  return unpack(std::move(packed), layout);
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

Buffer inflate_frame(const Frame& frame, bool& has_surplus) {
  Buffer filtered = allocate_filtered(frame.layout);
  has_surplus =
      inflate_with_surplus(frame.stream, filtered.span().first(frame.layout.filtered_size()));
  return filtered;
}

Pixels decode_frame(const Frame& frame) {
  Buffer filtered = allocate_filtered(frame.layout);
  inflate_exactly(frame.stream, filtered.span().first(frame.layout.filtered_size()));
  return pixels_of(std::move(filtered), frame.layout);
}

Pixels decode_frame(const Frame& frame, const ImageJob& job) {
  constexpr std::size_t least_overlapped = 1 << 20;
  if (job.head_start != nullptr && job.head_start->size() > 0)
    return pixels_of(std::move(*job.head_start), frame.layout);
  if (job.threads() > 1 && !frame.layout.interlaced &&
      frame.layout.filtered_size() >= least_overlapped) {
    if (std::optional<Pixels> pixels = decode_overlapped(frame)) return std::move(*pixels);
  }
  bool has_surplus = false;
  Buffer filtered = inflate_frame(frame, has_surplus);
  if (has_surplus) job.warn(surplus_warning);
  return pixels_of(std::move(filtered), frame.layout);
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
  // Below this, the header of a block with codes of its own outweighs the time.
  constexpr std::size_t least_banded = 16 << 10;
  constexpr std::size_t longest_row = 1 << 26;
  if (effort == Compression::fast && packed.size() >= least_banded &&
      layout.shape.width * layout.pixel_bytes() < longest_row)
    return compress_rows(packed, layout, job.pool);
  const Buffer filtered = filter(packed, layout, effort, job.pool);
  packed = {};
  return compress(filtered.span(), effort,
                  job.has_cores_to_spare || filtered.size() > always_in_pieces, job.pool);
}

}  // namespace cudakit::png
