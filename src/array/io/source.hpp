// Where an operand's elements come from, a chunk at a time.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "array/outline.hpp"
#include "base/files/input_file.hpp"
#include "base/log.hpp"
#include "base/threads/thread_pool.hpp"
#include "core/generator.hpp"
#include "cudakit/vector.hpp"

namespace cudakit {

/// Positions within a chunk, in order.
using Gaps = std::vector<std::size_t>;

/// Columns that are read apart each have their own type and currency.
enum class Columns { together, apart };

/// Where a table has empty rows, each known by the number of values before it.
struct EmptyRows {
  struct Summary {
    std::uint64_t count = 0;
    std::uint64_t hash = 0;
    bool operator==(const Summary&) const = default;
  };

  std::string table{};
  bool are_all_known = false;
  Summary all{};
  Summary before_the_end{};  ///< Those that have a value after them.
};

class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Outline& outline() const { return outline_; }
  /// Of a table's columns that are to be taken apart: its elements go round them in turn.
  [[nodiscard]] const std::vector<std::string>& column_names() const { return column_names_; }
  /// Whether those names are the table's own, and not numbers.
  [[nodiscard]] bool has_header() const { return has_header_; }
  /// Null unless it is a table. They are filled in as it is read.
  [[nodiscard]] std::shared_ptr<const EmptyRows> empty_rows() const { return empty_rows_; }
  /// Of those columns, unless all have the outline's. They are of its size.
  [[nodiscard]] const std::vector<DType>& column_types() const { return column_types_; }

  /// If so, read() takes the chunks in order and one at a time. If not, any thread may read any.
  [[nodiscard]] virtual bool is_sequential() const = 0;
  /// In the host's byte order. Returns how many there were: fewer than `count` only at the end.
  virtual std::size_t read(std::uint64_t first, std::size_t count, std::uint8_t* into) = 0;
  /// The empty cells in the last read(), if the type has no NaN to stand for them.
  virtual Gaps take_gaps() { return {}; }
  /// Of one that was recorded() and has been read through.
  [[nodiscard]] virtual bool has_gaps() const { return false; }
  /// Lets one that was recorded() be read again, and closes its outline.
  virtual void rewind() {}
  /// For showing progress. 0 where there is no telling.
  [[nodiscard]] virtual std::uint64_t expected_size() const {
    return outline_.open_ended ? 0 : outline_.size();
  }

 protected:
  Source(std::string name, Outline outline)
      : name_(std::move(name)), outline_(std::move(outline)) {}

  std::string name_;
  Outline outline_;
  std::vector<std::string> column_names_;
  std::vector<DType> column_types_;
  bool has_header_ = false;
  std::shared_ptr<EmptyRows> empty_rows_;
};

using Sources = std::vector<std::unique_ptr<Source>>;

/// Reads the header. The elements come in the order of the file, which may be Fortran's.
std::unique_ptr<Source> open_npy(InputFile file);
std::unique_ptr<Source> open_raw(InputFile file, DType dtype);
std::unique_ptr<Source> open_memory(const ShapedElements& array);
/// Little-endian elements, and nothing else.
std::unique_ptr<Source> open_binary(InputFile file, Outline outline);

/// Of a source in Fortran order. It holds a slab of up to `slab_bytes`.
std::unique_ptr<Source> in_c_order(std::unique_ptr<Source> source, ThreadPool& pool,
                                   std::size_t slab_bytes = 32 << 20);

/// Keeps what it reads: up to `memory` bytes, and the rest in $TMPDIR.
std::unique_ptr<Source> recorded(std::unique_ptr<Source> source, std::uint64_t memory);
/// Recorded, read through and rewound.
std::unique_ptr<Source> kept_whole(std::unique_ptr<Source> source, std::uint64_t memory);
/// Of a source in C order that is not sequential, and whose shape broadcasts to this one.
std::unique_ptr<Source> stretched(std::unique_ptr<Source> source, const Shape& shape);

/// Of one that nothing has been read from. Returns how many elements it had.
std::uint64_t read_to_the_end(Source& source);

/// `operand` counts from 0.
Generator generator_for(const Generated& input, unsigned operand);
std::unique_ptr<Source> open_generated(const Generated& input, unsigned operand);

VectorFormat format_named_by_extension(std::string_view path);

}  // namespace cudakit
