#pragma once

#include "base/files/descriptor.hpp"
#include "base/files/input_file.hpp"

namespace cudakit {

/// A temporary file with no name, for what a pipe cannot do: go back. It vanishes with the process.
class Spool {
 public:
  Spool();

  void write(Bytes bytes);
  /// What was written, from its start.
  InputFile read_back(const std::string& name) &&;

 private:
  std::string name_;
  Descriptor file_;
};

}  // namespace cudakit
