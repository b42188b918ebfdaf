#pragma once

#include <vector>

#include "base/files/store.hpp"
#include "core/element.hpp"

namespace cudakit {

/// A Store of elements. Doubles take half the room for as long as they are decimals of up to nine
/// digits, as most that come from text are. Every bit comes back.
class ValueStore {
 public:
  ValueStore(DType dtype, std::uint64_t memory);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  void append(const std::uint8_t* values, std::size_t count);
  /// Of what has been appended. Threads may call this at once.
  void read(std::uint64_t first, std::size_t count, std::uint8_t* into) const;

 private:
  std::size_t element_bytes_;
  Store bytes_;
  std::uint64_t size_ = 0;
  /// The first values are packed with no decimal places, the next with one, and so on. These are
  /// the ends of those runs; what follows the last is kept as it is.
  std::vector<std::uint64_t> run_ends_;
  bool is_packing_;
};

}  // namespace cudakit
