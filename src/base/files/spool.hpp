#pragma once

#include "base/files/descriptor.hpp"
#include "base/files/input_file.hpp"

namespace cudakit {

/// A temporary file with no name, for what a pipe cannot do: go back. It vanishes with the process.
class Spool {
 public:
  Spool();

  void write(Bytes bytes);
  /// Of what was written. Threads may call this at once.
  void read(std::uint64_t offset, std::span<std::uint8_t> into) const;
  /// What was written, from its start.
  InputFile read_back(const std::string& name) &&;

 private:
  std::string name_;
  Descriptor file_;
};

/// Up to `size` bytes of a pipe, as a file that can be read in any order.
InputFile spooled(InputFile& pipe, std::uint64_t size = UINT64_MAX);

}  // namespace cudakit
