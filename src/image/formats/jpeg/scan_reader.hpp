// Huffman decoding of a sequential scan, in the place of libjpeg-turbo's own. Theirs guesses wrong
// at several branches in each block, and is a quarter of a file's time; this has one, at the
// block's end.
#pragma once

#include <array>
#include <memory>

#include "image/formats/jpeg/libjpeg.hpp"

namespace cudakit::jpeg {

/// Thrown from within libjpeg at the first unit that it might read otherwise, or warn of.
struct IrregularScan {};

class ScanReader {
 public:
  /// Call after jpeg_start_decompress. Null, with nothing changed, for any other kind of scan. It
  /// must last while rows are read.
  static std::unique_ptr<ScanReader> take_over(jpeg_decompress_struct& state);
  /// For a shorter scan, building the tables would take longer than it saves.
  static constexpr std::size_t least_bytes = 1024;

  /// After the last block, once that is read.
  [[nodiscard]] std::size_t stray_bytes() const { return stray_bytes_; }

 private:
  /// A code, and the bits of the value that follows it.
  struct Symbol {
    std::uint8_t all_bits;  ///< 0 in a table, where the code is longer than the table's index.
    std::uint8_t code_bits;
    std::uint8_t advance;  ///< To its coefficient, from the one before.
    std::uint8_t value_bits;
  };

  class Table {
   public:
    void build(const JHUFF_TBL& spec, bool is_dc);
    /// Of the code at the top of `bits`.
    [[nodiscard]] Symbol find(std::uint64_t bits) const;

   private:
    static constexpr unsigned index_bits = 11;
    [[nodiscard]] Symbol find_long(unsigned sixteen_bits) const;

    std::array<Symbol, 1 << index_bits> short_codes_;
    std::array<Symbol, 256> in_order_;
    // For each length: the first 16 bits that no code of up to it starts, and how many codes those
    // are.
    std::array<unsigned, 17> ends_;
    std::array<unsigned, 17> counts_;
  };

  bool unstuff(jpeg_decompress_struct& state);
  void start_interval(const jpeg_decompress_struct& state);
  void read_unit(const jpeg_decompress_struct& state, JBLOCKROW* blocks);

  Buffer bytes_;  ///< Without stuffing or markers.
  std::vector<std::size_t> interval_ends_;
  std::size_t intervals_begun_ = 0;
  std::size_t units_left_ = 0;  ///< In this interval.
  std::size_t position_ = 0;    ///< In bits.
  std::size_t stray_bytes_ = 0;
  // For each component of the scan.
  std::array<int, MAX_COMPS_IN_SCAN> last_dc_{};
  std::array<std::array<const Table*, 2>, MAX_COMPS_IN_SCAN> tables_of_{};
  std::array<Table, 2 * NUM_HUFF_TBLS> tables_;
};

}  // namespace cudakit::jpeg
