#include "image/formats/tiff/jpeg_quality.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/byte_order.hpp"
#include "image/formats/jpeg/encoder.hpp"

namespace cudakit::tiff {
namespace {

/// The first quantisation table of a JPEG stream, if it is of 8 bits; else empty.
Bytes first_table(Bytes stream) {
  constexpr std::uint32_t tables_marker = 0xffdb;
  constexpr std::size_t table_size = 64;
  for (std::size_t at = 2; at + 5 + table_size <= stream.size() && stream[at] == 0xff;
       at += 2 + read_big(stream, at + 2, 2)) {
    if (read_big(stream, at, 2) == tables_marker && stream[at + 4] < 16)
      return stream.subspan(at + 5, table_size);
  }
  return {};
}

}  // namespace

int estimate_jpeg_quality(const Page& page) {
  constexpr double sum_at_quality_50 = 3688;  // Of the standard's table for luminance.
  Bytes table = first_table(page.segments[0]);
  if (table.empty()) table = first_table(page.directory->value(TIFFTAG_JPEGTABLES));
  if (table.empty()) return jpeg::default_quality;
  // The inverse of libjpeg's jpeg_quality_scaling().
  const double percent = 100 * std::accumulate(table.begin(), table.end(), 0.0) / sum_at_quality_50;
  const double quality = percent <= 100 ? 100 - percent / 2 : 5000 / percent;
  return std::clamp(static_cast<int>(std::lround(quality)), 1, 100);
}

}  // namespace cudakit::tiff
