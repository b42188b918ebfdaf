#pragma once

#include <memory>

#include "base/files/input_file.hpp"

namespace cudakit {

/// A whole file in memory.
class FileContents {
 public:
  /// Mapping spares a large file a copy, but the process dies if someone cuts the file meanwhile.
  FileContents(InputFile& file, bool may_map);
  FileContents() = default;

  [[nodiscard]] Bytes bytes() const {
    return mapping_ ? Bytes(mapping_.get(), mapping_.get_deleter().size) : copy_.span();
  }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(std::uint8_t* start) const;
  };
  std::unique_ptr<std::uint8_t, Unmap> mapping_{nullptr, Unmap{0}};
  Buffer copy_;
};

}  // namespace cudakit
