#pragma once

#include <optional>
#include <string>

#include "array/npy_reader.hpp"
#include "base/log.hpp"
#include "base/thread_pool.hpp"

namespace cudakit {

/// An input of any format. Of a .npy file only the header is read until the values are asked for.
class ArrayReader {
 public:
  ArrayReader(const std::string& path, const VectorInput& input, ThreadPool& pool, Log& log);

  [[nodiscard]] VectorFormat format() const { return format_; }
  /// The array without its values.
  [[nodiscard]] Array outline() const {
    return npy_ ? npy_->outline() : Array{array_.dtype, array_.shape};
  }
  Array read() { return npy_ ? npy_->read() : std::move(array_); }

 private:
  VectorFormat format_;
  std::optional<NpyReader> npy_;
  Array array_;
};

}  // namespace cudakit
