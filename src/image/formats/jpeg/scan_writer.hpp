// Writing a sequential scan with the cores' own codec, to the bytes that libjpeg-turbo would write.
#pragma once

#include <mutex>

#include "image/formats/jpeg/encoder.hpp"

namespace cudakit::jpeg {

/// Any thread may code any row of units. Whichever has the next one joins it to the scan.
class ScanWriter {
 public:
  static bool can_replace(const Encoder& encoder);

  /// The scan is expected to take about `size` bytes.
  ScanWriter(Encoder& encoder, std::size_t size);

  [[nodiscard]] const Frame& frame() const { return coding_.frame; }

  void write(const cpu::JpegPlanes& planes, unsigned unit_row);
  /// Takes whole rows of units, from row `y` of the image, by way of `planes`.
  void write(const std::uint8_t* pixels, unsigned y, unsigned count, const cpu::JpegPlanes& planes);
  /// Everything after SOI, with no metadata.
  Rope finish();

 private:
  void join(const cpu::CodedRow& row);
  void make_room(std::size_t size);
  void copy_bits(const cpu::CodedRow& row, std::size_t from, std::size_t to);
  void put(std::uint64_t bits, unsigned count);
  void put_marker(unsigned marker);

  cpu::JpegCoding coding_;
  std::size_t part_size_;

  std::mutex mutex_;
  std::vector<std::optional<cpu::CodedRow>> waiting_;
  std::size_t joined_ = 0;  ///< The next row waits until the one before is in the scan.

  Rope file_;
  Buffer part_;  ///< The end of the file, which is still being filled.
  std::size_t used_ = 0;
  std::uint64_t pending_ = 0;
  unsigned pending_count_ = 0;
  unsigned restarts_ = 0;
  std::array<int, most_components> last_dc_{};
};

}  // namespace cudakit::jpeg
