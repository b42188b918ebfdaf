// Sequential JPEG in SIMD, a row of units at a time, with libjpeg-turbo's results to the bit.
// kernels/codec/jpeg/wave.hpp has the terms, and the GPU's stages beside it the same arithmetic
// written plainly.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/buffer.hpp"
#include "codec/jpeg/wave.hpp"
#include "ops/jobs.hpp"

namespace cudakit::cpu {

/// False on a CPU with no vectors, where nothing else here may be called.
bool has_jpeg_codec();

using QuantisationSteps =
    std::array<std::array<std::uint16_t, jpeg::block_samples>, jpeg::most_components>;

/// The samples of the latest few rows of units, for each component.
class JpegPlanes {
 public:
  JpegPlanes(const jpeg::Frame& its_frame, unsigned unit_rows) : frame(its_frame) {
    std::size_t size = margin;
    for (unsigned c = 0; c < frame.component_count; ++c) {
      const jpeg::Component& component = frame.components[c];
      rings_[c] = {size, divide_up(component.pitch, margin) * margin + margin,
                   unit_rows * component.down * jpeg::block_side};
      size += rings_[c].pitch * rings_[c].rows;
    }
    samples_.resize(size / margin);
  }

  /// A row has room for whole vectors, and for a sample before its first.
  [[nodiscard]] std::uint8_t* row(unsigned component, unsigned y) const {
    const Ring& ring = rings_[component];
    return reinterpret_cast<std::uint8_t*>(samples_.data()) + ring.start +
           y % ring.rows * ring.pitch;
  }
  [[nodiscard]] std::size_t pitch(unsigned component) const { return rings_[component].pitch; }

  const jpeg::Frame& frame;

 private:
  static constexpr unsigned margin = 64;
  struct alignas(margin) CacheLine {
    std::uint8_t bytes[margin];
  };
  struct Ring {
    std::size_t start;
    std::size_t pitch;
    unsigned rows;
  };

  std::array<Ring, jpeg::most_components> rings_{};
  mutable std::vector<CacheLine> samples_;
};

// Decoding

class HuffmanTable {
 public:
  /// A code, together with the bits of the value that follows it.
  struct Symbol {
    std::uint8_t bits;     ///< 0 where the code is longer than the table's index.
    std::uint8_t advance;  ///< To its coefficient, from the one before.
    /// Added to the bits, in 16 bits, it leaves a 1 and then the value's own bits.
    std::uint16_t offset;
  };
  static constexpr unsigned index_bits = 11;
  /// The advance of a code that the table lacks, or whose value no 8-bit image could have.
  static constexpr std::uint8_t invalid = 128;

  /// libjpeg must have checked the table.
  HuffmanTable(const jpeg::TableSpec& spec, bool is_dc);

  /// Both take the code at the top of `bits`.
  [[nodiscard]] const Symbol& find(std::uint64_t bits) const {
    return short_codes_[bits >> (64 - index_bits)];
  }
  [[nodiscard]] const Symbol& find_long(std::uint64_t bits) const;

 private:
  std::array<Symbol, 1 << index_bits> short_codes_{};
  std::array<Symbol, jpeg::symbol_count> in_order_{};
  // For each length: the first 16 bits that no code of up to it starts, and how many codes those
  // are.
  std::array<unsigned, jpeg::longest_code + 1> ends_{};
  std::array<unsigned, jpeg::longest_code + 1> counts_{};
};

struct JpegScan {
  /// More than a unit can take, so that reading needs no check until the unit's end.
  static constexpr std::size_t slack = 4096;

  jpeg::Frame frame{};
  QuantisationSteps steps{};
  std::vector<HuffmanTable> tables;  ///< For each component, DC and then AC.
  Buffer bytes;                      ///< Without stuffing or markers, and then `slack` zeros.
  unsigned interval = 0;             ///< The units between restarts; all of them if there is none.
  std::vector<std::size_t> interval_ends;
};

/// All that reading needs to go on from the start of a unit.
struct ScanCursor {
  std::size_t position = 0;  ///< In bits.
  unsigned unit = 0;
  std::array<unsigned, jpeg::most_components> dc{};
};

/// Passes over `count` units, or fewer if it reaches the bit `end`. It knows nothing of restarts,
/// and takes any bits for a unit.
void skim_units(const JpegScan& scan, ScanCursor& cursor, unsigned count, std::size_t end);

/// False at anything that libjpeg-turbo might read otherwise, or warn of.
bool read_unit_row(const JpegScan& scan, ScanCursor& cursor, const JpegPlanes& planes);

// Encoding

/// An entry is a symbol's code and its value's bits, times 64, plus their number.
struct SymbolCodes {
  static constexpr int largest_value = 1023;

  SymbolCodes(const jpeg::TableSpec& dc_spec, const jpeg::TableSpec& ac_spec);
  [[nodiscard]] unsigned of_dc(int difference) const;

  std::array<unsigned, jpeg::symbol_count> dc_symbols{};
  unsigned end_of_block = 0;
  unsigned sixteen_zeros = 0;
  /// By the value, from the most negative, and then by the run of zeros before it.
  std::array<std::array<unsigned, 16>, 2 * largest_value + 1> ac;
};

struct JpegCoding {
  jpeg::Frame frame{};
  QuantisationSteps steps{};
  std::array<const SymbolCodes*, jpeg::most_components> codes{};
  unsigned interval = 0;  ///< As a JpegScan's.
};

/// A row of units, coded without the rows above it. So its bits have gaps for what depends on
/// those.
struct CodedRow {
  /// For the DC of a component's first block, or for a restart marker.
  struct Gap {
    static constexpr unsigned restart = jpeg::most_components;

    std::size_t position;
    unsigned component;
    int dc;
  };

  std::string bits;  ///< Without stuffing, and with eight bytes to spare.
  std::size_t end = 0;
  std::vector<Gap> gaps;
  std::array<int, jpeg::most_components> last_dc{};
};

CodedRow code_unit_row(const JpegCoding& coding, const JpegPlanes& planes, unsigned unit_row);

// Colour. Each takes `count` rows of pixels from row `y`; into planes, that is within a unit's
// rows.

/// The planes must hold the chroma above and below too.
void planes_to_pixels(const JpegPlanes& planes, unsigned y, unsigned count, std::uint8_t* pixels);
void pixels_to_planes(const std::uint8_t* pixels, unsigned y, unsigned count,
                      const JpegPlanes& planes);
/// Both of those for a colour image, with a tone between them. The RGB stays in registers.
Effect tone_planes(const JpegPlanes& in, const ToneTable& tone, unsigned y, unsigned count,
                   const JpegPlanes& out);

}  // namespace cudakit::cpu
