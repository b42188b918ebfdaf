// Where a result goes, a chunk at a time.
#pragma once

#include <optional>
#include <string>

#include "array/outline.hpp"
#include "base/files/output_file.hpp"
#include "base/files/spool.hpp"
#include "cudakit/vector.hpp"

namespace cudakit {

/// The one that `output` names, or else the one that its extension implies.
VectorFormat format_of(const VectorOutput& output);

class Sink {
 public:
  Sink(const VectorOutput& output, Outline outline);

  /// What to write for these elements, in `storage` if it is not they themselves. Any thread may
  /// call this.
  Bytes encode(Bytes values, std::uint64_t first, std::string& storage) const;
  /// In order.
  void write(Bytes encoded);
  /// A file appears only now.
  void commit(std::uint64_t n);

 private:
  void write_header_once();
  void write_preview(std::uint64_t n);

  Outline outline_;
  VectorFormat format_;
  bool preview_;
  char separator_ = ' ';
  OutputFile file_;
  bool header_is_due_;
  /// Holds the data of a .npy whose length is not known in time, for a pipe.
  std::optional<Spool> spool_;
  std::string first_values_;
  std::string last_values_;
};

}  // namespace cudakit
