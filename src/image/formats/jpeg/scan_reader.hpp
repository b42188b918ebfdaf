// Reading a sequential scan with the cores' own codec, whole or in bands side by side.
#pragma once

#include <memory>

#include "base/threads/thread_pool.hpp"
#include "cpu/jpeg_codec.hpp"
#include "image/formats/jpeg/frame.hpp"

namespace cudakit::jpeg {

/// Thrown at the first row of units that libjpeg might read otherwise, or warn of.
struct IrregularScan {};

/// Decodes consecutive rows of units.
class Band {
 public:
  /// The cursor is at the start of first_row_read().
  Band(const cpu::JpegScan& scan, unsigned first_row, unsigned end_row, cpu::ScanCursor cursor)
      : first(first_row),
        end(end_row),
        rows(scan.frame),
        scan_(scan),
        cursor_(cursor),
        planes_(scan.frame, 1 + 2 * reach(scan.frame)) {}

  static unsigned first_row_read(const Frame& frame, unsigned first_row) {
    return first_row - std::min(first_row, reach(frame));
  }

  /// Gives planes that hold all that this row's pixels need. The rows are asked for in order.
  const cpu::JpegPlanes& decode(unsigned unit_row);
  /// The same for rows of pixels.
  void read(unsigned y, unsigned count, std::uint8_t* pixels);
  /// After the image's last block, once that is read.
  [[nodiscard]] std::size_t stray_bytes() const {
    return scan_.interval_ends.back() - divide_up(cursor_.position, 8);
  }

  const unsigned first;
  const unsigned end;
  const UnitRows rows;

 private:
  /// Upsampling downwards needs the rows of units above and below too.
  static unsigned reach(const Frame& frame) {
    return frame.component_count > 1 && frame.components[1].down < frame.components[0].down ? 1 : 0;
  }

  const cpu::JpegScan& scan_;
  cpu::ScanCursor cursor_;
  cpu::JpegPlanes planes_;
};

class ScanReader {
 public:
  /// Call after jpeg_start_decompress, which checks the tables. Null for a scan that is better left
  /// to libjpeg.
  static std::unique_ptr<ScanReader> of(const jpeg_decompress_struct& state);
  /// For a short scan, building the tables would take longer than it saves.
  static bool takes(std::size_t scan_bytes) { return scan_bytes >= 1024 && cpu::has_jpeg_codec(); }

  [[nodiscard]] const Frame& frame() const { return scan_.frame; }
  [[nodiscard]] Band whole() const { return {scan_, 0, UnitRows(frame()).count, {}}; }
  /// `visit` must decode every row of its band. Returns the stray bytes after the last block.
  std::size_t for_each_band(ThreadPool& pool, unsigned threads,
                            const std::function<void(Band&)>& visit) const;

 private:
  bool unstuff(Bytes scan);

  cpu::JpegScan scan_;
};

}  // namespace cudakit::jpeg
