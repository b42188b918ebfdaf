// The arrays that one job reads side by side.
#pragma once

#include "array/io/source.hpp"

namespace cudakit {

struct NamedOutline {
  std::string name;
  Outline outline;
};

/// Their common shape and promoted type. It is in Fortran order if they all are.
Outline common_outline(const std::vector<NamedOutline>& arrays, bool broadcast);

class Operands {
 public:
  /// They keep up to `memory` bytes between them, where any have to be kept.
  Operands(Sources sources, bool broadcast, std::uint64_t memory, ThreadPool& pool);

  [[nodiscard]] const Outline& outline() const { return outline_; }
  [[nodiscard]] const Sources& sources() const { return sources_; }

  /// For a job that needs it. This is far slower than reading a file in its own order.
  void use_c_order();
  /// Reads an open-ended input through, only to learn its length.
  void measure();
  /// Before any is read: from here on, text and pipes keep their values.
  void prepare_to_repeat();
  /// After that: reads whatever is left. They can then be read again, and their shape is known.
  void rewind();

  /// `ends` has the length that each has reached. Fails where some have ended and others go on.
  void require_same_length(std::span<const std::uint64_t> ends) const;
  /// Fails on tables that have been read through, and whose empty rows are in other places: those
  /// may be missing values, and the rows after them would not pair up.
  void require_paired_rows() const;

 private:
  void stretch_to_one_shape();
  [[nodiscard]] Outline outline_of_sources(bool broadcast) const;

  ThreadPool& pool_;
  Sources sources_;
  std::vector<std::shared_ptr<const EmptyRows>> tables_;
  std::uint64_t memory_each_;
  Outline outline_;
};

}  // namespace cudakit
