// Where a result goes, a chunk at a time.
#pragma once

#include <optional>
#include <string>

#include "array/outline.hpp"
#include "base/files/packed_output.hpp"
#include "base/files/spool.hpp"
#include "cudakit/vector.hpp"

namespace cudakit {

/// The one that `output` names, or else the one that its extension implies.
VectorFormat format_of(const VectorOutput& output);

/// Fails on bf16 in one of NumPy's formats.
void require_type_in(VectorFormat format, DType dtype, const std::string& path);

class Sink {
 public:
  virtual ~Sink() = default;

  /// What to write for these elements, in `storage` if it is not they themselves. Any thread may
  /// call this.
  virtual Bytes encode(Bytes values, std::uint64_t /*first*/, std::string& /*storage*/) const {
    return values;
  }
  /// In order.
  virtual void write(Bytes encoded) = 0;
  /// A file appears only now.
  virtual void commit(std::uint64_t n) = 0;
};

/// A file of one array.
class FileSink final : public Sink {
 public:
  /// Fails on an output that cannot be written. With none, or in a dry run, it gives null.
  static std::unique_ptr<Sink> open(const VectorOutput& output, const Outline& outline,
                                    bool dry_run);

  FileSink(const VectorOutput& output, Outline outline);

  Bytes encode(Bytes values, std::uint64_t first, std::string& storage) const override;
  void write(Bytes encoded) override;
  void commit(std::uint64_t n) override;

 private:
  void write_header_once();
  void write_preview(std::uint64_t n);

  Outline outline_;
  VectorFormat format_;
  bool preview_;
  decltype(VectorOutput::label) label_;
  char separator_ = ' ';
  PackedOutput file_;
  bool header_is_due_;
  /// Holds the data of a .npy whose length is not known in time, for a pipe.
  std::optional<Spool> spool_;
  std::string first_values_;
  std::string last_values_;
};

}  // namespace cudakit
