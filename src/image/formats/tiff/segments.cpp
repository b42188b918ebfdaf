#include "image/formats/tiff/segments.hpp"

#include <algorithm>
#include <cstring>

#include "image/formats/tiff/jpeg_quality.hpp"
#include "image/formats/tiff/libtiff.hpp"

namespace cudakit::tiff {
namespace {

/// Where a segment lies in the image, less what overhangs its edges.
struct Window {
  Window(const Page& page, std::size_t index)
      : channel(index / page.segments_in_plane()),
        left(index % page.segments_across() * page.segment.width),
        top(index % page.segments_in_plane() / page.segments_across() * page.segment.height),
        width(std::min<std::size_t>(page.segment.width, page.stored.width - left)),
        height(std::min<std::size_t>(page.segment.height, page.stored.height - top)) {}

  [[nodiscard]] std::uint8_t* row_in(const Pixels& pixels, std::size_t y) const {
    return pixels.row(top + y) + left * pixels.pixel_bytes() + channel * pixels.sample_bytes();
  }

  std::size_t channel, left, top, width, height;
};

/// Whether a segment's samples are some rows of the image, just as they are.
bool is_band(const Page& page) {
  return !page.is_tiled && !page.is_planar && page.depth >= 8;
}

void copy_samples(const std::uint8_t* from, std::size_t from_step, std::uint8_t* to,
                  std::size_t to_step, std::size_t count) {
  const std::size_t size = std::min(from_step, to_step);
  if (from_step == to_step) {
    std::memcpy(to, from, count * size);
    return;
  }
  for (; count > 0; --count, from += from_step, to += to_step) {
    to[0] = from[0];
    to[size - 1] = from[size - 1];
  }
}

void unpack_indices(const std::uint8_t* from, unsigned depth, std::uint8_t* to, std::size_t count) {
  for (std::size_t x = 0, bit = 0; x < count; ++x, bit += depth)
    to[x] = static_cast<std::uint8_t>(from[bit / 8] >> (8 - depth - bit % 8) & ((1 << depth) - 1));
}

void paste(const Buffer& segment, const Page& page, const Window& window, const Pixels& pixels) {
  const std::size_t step = page.segment.channels * pixels.sample_bytes();
  for (std::size_t y = 0; y < window.height; ++y) {
    const std::uint8_t* from = segment.data() + y * page.segment_row_bytes();
    if (page.depth < 8) {
      unpack_indices(from, page.depth, window.row_in(pixels, y), window.width);
    } else {
      copy_samples(from, step, window.row_in(pixels, y), pixels.pixel_bytes(), window.width);
    }
  }
}

/// An overhang is zeros. In JPEG that would ring, so there it repeats the edge.
void cut(const Pixels& pixels, const Page& page, const Window& window,
         std::span<std::uint8_t> segment) {
  const std::size_t step = page.segment.channels * pixels.sample_bytes();
  const std::size_t row_bytes = page.segment_row_bytes();
  if (window.height * window.width * step < segment.size()) std::ranges::fill(segment, 0);
  const std::size_t rows = page.is_lossy() ? segment.size() / row_bytes : window.height;
  for (std::size_t y = 0; y < rows; ++y) {
    std::uint8_t* to = &segment[y * row_bytes];
    copy_samples(window.row_in(pixels, std::min(y, window.height - 1)), pixels.pixel_bytes(), to,
                 step, window.width);
    if (!page.is_lossy()) continue;
    for (std::size_t at = window.width * step; at < row_bytes; ++at) to[at] = to[at - step];
  }
}

/// Calls `work` with runs of segments, each within one plane and worth a handle of its own.
void for_runs(const Page& page, ThreadPool& pool,
              const std::function<void(std::size_t, std::size_t)>& work) {
  constexpr std::size_t least_bytes = 1 << 20;
  const std::size_t count = page.segments_in_plane();
  const std::size_t grain =
      std::max(least_bytes / page.bytes_of_segment(0), count / (4 * pool.threads())) + 1;
  pool.for_each(page.stored.channels / page.segment.channels, [&](std::size_t plane) {
    pool.for_ranges(count, grain,
                    [&](std::size_t first, std::size_t run) { work(plane * count + first, run); });
  });
}

void describe_jpeg(Handle& handle, const Page& page, const ImageEncoding& encoding) {
  handle.set(TIFFTAG_JPEGQUALITY, encoding.quality.value_or(estimate_jpeg_quality(page)));
  if (page.photometric != PHOTOMETRIC_YCBCR) return;
  const Field* steps = page.directory->find(TIFFTAG_YCBCRSUBSAMPLING);
  const auto step = [&](std::size_t axis) {
    return steps == nullptr
               ? 2
               : static_cast<int>(std::clamp<std::uint64_t>(steps->number(axis), 1, 4));
  };
  handle.set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_YCBCR);
  handle.set(TIFFTAG_YCBCRSUBSAMPLING, step(0), step(1));
  handle.set(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
}

/// A tile or a plane is compressed just as a strip of its shape is.
void describe_strips(Handle& handle, const Page& page, std::uint32_t rows,
                     const ImageEncoding& encoding) {
  const bool small = encoding.compression == Compression::small;
  handle.set(TIFFTAG_IMAGEWIDTH, page.segment.width);
  handle.set(TIFFTAG_IMAGELENGTH, rows);
  handle.set(TIFFTAG_ROWSPERSTRIP, page.segment.height);
  handle.set(TIFFTAG_SAMPLESPERPIXEL, page.segment.channels);
  handle.set(TIFFTAG_BITSPERSAMPLE, page.depth);
  handle.set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  handle.set(TIFFTAG_PHOTOMETRIC,
             page.segment.channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  if (page.directory->number(TIFFTAG_FILLORDER, 0) == FILLORDER_LSB2MSB)
    handle.set(TIFFTAG_FILLORDER, FILLORDER_LSB2MSB);
  handle.set(TIFFTAG_COMPRESSION, page.compression);
  switch (page.compression) {
    case COMPRESSION_JPEG: return describe_jpeg(handle, page, encoding);
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE: handle.set(TIFFTAG_ZIPQUALITY, small ? 9 : 1); break;
    case COMPRESSION_ZSTD: handle.set(TIFFTAG_ZSTD_LEVEL, small ? 15 : 3); break;
    case COMPRESSION_LZMA: handle.set(TIFFTAG_LZMAPRESET, small ? 4 : 1); break;
    case COMPRESSION_LZW: break;
    default: return;  // The rest have no predictor.
  }
  handle.set(TIFFTAG_PREDICTOR, page.predictor);
}

}  // namespace

Pixels decode_segments(const Page& page, Bytes file, ThreadPool& pool) {
  Pixels pixels = Pixels::allocate(page.stored, page.depth);
  for_runs(page, pool, [&](std::size_t first, std::size_t count) {
    Handle handle(file, page.directory->offset);
    if (page.photometric == PHOTOMETRIC_YCBCR) handle.set(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    handle.expect_segment_size(page.is_tiled, page.bytes_of_segment(0));
    const Buffer segment(is_band(page) ? 0 : page.bytes_of_segment(0));
    for (std::size_t index = first; index < first + count; ++index) {
      const Window window(page, index);
      std::uint8_t* to = is_band(page) ? pixels.row(window.top) : segment.data();
      handle.read_segment(page.is_tiled, index, {to, page.bytes_of_segment(index)});
      if (!is_band(page)) paste(segment, page, window, pixels);
    }
  });
  return pixels;
}

Segments encode_segments(Pixels stored, const Page& page, Dialect dialect, const ImageJob& job) {
  if (page.is_lossy() && page.stored.channels > page.colours())
    job.warn("its alpha or extra channel is in JPEG too, and so changes a little");
  Segments segments;
  segments.data.resize(page.segments_in_plane() * page.stored.channels / page.segment.channels);
  for_runs(page, job.pool, [&](std::size_t first, std::size_t count) {
    Handle handle(dialect);
    const std::size_t rows =
        (count - 1) * page.segment.height + page.rows_of_segment(first + count - 1);
    describe_strips(handle, page, static_cast<std::uint32_t>(rows), job.encoding);
    const Buffer segment(is_band(page) ? 0 : page.bytes_of_segment(0));
    for (std::size_t index = first; index < first + count; ++index) {
      const Window window(page, index);
      const std::span samples(is_band(page) ? stored.row(window.top) : segment.data(),
                              page.bytes_of_segment(index));
      if (!is_band(page)) cut(stored, page, window, samples);
      segments.data[index] = handle.compress_strip(index - first, samples);
    }
    if (first == 0 && page.is_lossy()) segments.jpeg_tables = handle.jpeg_tables();
  });
  return segments;
}

}  // namespace cudakit::tiff
