// Where an image's bytes come from: a file, or memory that a caller or a pipe has filled.
#pragma once

#include <algorithm>
#include <optional>

#include "base/files/input_file.hpp"

namespace cudakit {

class ImageSource {
 public:
  /// "-" is stdin.
  explicit ImageSource(const std::string& path) : file_(path) {}
  explicit ImageSource(Bytes in_memory) : bytes_(in_memory) {}

  /// 0 for a pipe.
  [[nodiscard]] std::uint64_t size() const {
    return file_ ? file_->remaining().value_or(0) : bytes_.size();
  }
  /// The first bytes, which are still to be read.
  Bytes start(std::size_t size) {
    return file_ ? file_->peek(size) : bytes_.first(std::min(size, bytes_.size()));
  }
  /// Not of a pipe. Returns how much there was to read.
  std::size_t read(std::uint64_t at, std::span<std::uint8_t> into) const {
    if (file_) return file_->read_ahead(at, into);
    const std::string_view rest =
        text_of(bytes_.subspan(std::min<std::uint64_t>(at, bytes_.size())));
    return rest.copy(reinterpret_cast<char*>(into.data()), into.size());
  }
  /// All of it: where it lies if it is in memory, and otherwise in `storage`.
  Bytes read_all(Buffer& storage) { return file_ ? (storage = file_->read_rest()).span() : bytes_; }

 private:
  std::optional<InputFile> file_;
  Bytes bytes_;
};

}  // namespace cudakit
