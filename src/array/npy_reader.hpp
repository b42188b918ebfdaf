#pragma once

#include "array/array.hpp"
#include "array/npy_header.hpp"
#include "base/input_file.hpp"

namespace cudakit {

/// A .npy file whose header has been read, so that a job can be planned before any data is.
class NpyReader {
 public:
  explicit NpyReader(InputFile file);

  /// The array without its values.
  [[nodiscard]] Array outline() const { return {header_.dtype, header_.shape}; }
  Array read();

 private:
  void read_header_part(std::span<std::uint8_t> into);
  [[noreturn]] void fail_short(std::uint64_t found) const;

  InputFile file_;
  NpyHeader header_;
};

}  // namespace cudakit
